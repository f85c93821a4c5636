#pragma once

#include "base/util/message.hpp"
#include "commands/fix/apply/checkpoint.hpp"

namespace whygpu {

/// What an undo left as it was.
struct UndoRemarks {
    Messages sentences;
    Strings packages;  ///< Those that stay, though a repair had added or replaced them.

    void add(UndoRemarks more);
};

/// What a restore needs to know of the world outside its scope.
struct RestoreContext {
    /// Where files go that may be the user's. It is outside the environment, which must end up as it was.
    std::string doubtful_directory;
    /// Installed since, in the other place that the same Python imports from: the user site-packages, or the
    /// environment.
    InstalledPackages later_packages_elsewhere;
};

/// Removes what the install added, and moves back what it displaced. It runs no program, and may be stopped
/// and run again at any point.
Result<UndoRemarks> restore_checkpoint(const Checkpoint& checkpoint, const Manifest& manifest,
                                       const RestoreContext& context);

/// Before a checkpoint is discarded, moves out the saved files that could not be downloaded again.
Result<UndoRemarks> rescue_local_work(const Checkpoint& checkpoint, const Manifest& manifest);

}  // namespace whygpu
