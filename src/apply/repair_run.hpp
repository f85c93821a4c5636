#pragma once

#include <functional>

#include "apply/undo.hpp"
#include "probe/session.hpp"
#include "repair/change.hpp"
#include "repair/planner.hpp"

namespace whygpu {

/// Plans, applies and undoes for one launch of a live machine.
class RepairRun {
public:
    using Progress = std::function<void(const Message&)>;

    RepairRun(const Session& session, Launch launch, Progress progress);

    /// The journal as it stands. Changes nothing.
    Result<std::vector<Change>> recorded() const;

    /// Carries out a plan that the user has seen, unless things have changed since; connects what that
    /// installed; and probes again. Returns what was done, and how things then stand.
    Result<RepairPlan> apply(const RepairPlan& agreed, const Inquiry& inquiry, Permissions permissions) const;

    /// Takes back every repair. The messages say what had to be left.
    Result<Messages> undo(PackageUndo packages) const;

private:
    template <class T, class Work>
    Result<T> with_journal(const Work& work) const;

    const Session& session_;
    Launch launch_;
    Progress progress_;
    std::string root_;
    Environment environment_;
    std::string home_;  ///< Empty when nothing here is the user's to change.
};

}  // namespace whygpu
