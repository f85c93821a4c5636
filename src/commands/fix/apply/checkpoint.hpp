#pragma once

#include <functional>
#include <string>

#include "commands/fix/apply/install_request.hpp"
#include "commands/fix/apply/manifest.hpp"

namespace whygpu {

/// Hard links to the files that a package manager could replace or remove. After the install, only the links
/// to files that it did change are kept. A checkpoint without a manifest has nothing to restore.
class Checkpoint {
public:
    /// `location` is the scope's current `InstallScope::location`.
    Checkpoint(std::string directory, std::string location)
        : directory_(std::move(directory)), location_(std::move(location)) {}

    /// `warn` is called if saving will use much disk space.
    Result<void> save(const InstallScope& scope, const InstallRequest& request,
                      const std::function<void(const Message&)>& warn) const;
    /// Call this repeatedly while the package manager runs.
    void note_still_running() const;
    /// Works out what the install changed, and deletes the other saved files.
    Result<void> close(bool succeeded) const;

    bool has_manifest() const;
    /// Always a closed manifest. After an interrupted install it is computed on demand, and not stored.
    Result<Manifest> manifest() const;
    /// Its layout mirrors the scope's root.
    std::string saved_directory() const { return directory_ + "/files"; }
    /// On the environment's file system, and gone when the checkpoint closes.
    std::string scratch_directory() const { return directory_ + "/tmp"; }
    Result<void> discard() const;

private:
    std::string manifest_file() const { return directory_ + "/manifest"; }
    std::string running_file() const { return directory_ + "/running"; }
    Result<void> save_files(const InstallScope& scope, const InstallRequest& request,
                            const std::function<void(const Message&)>& warn) const;
    Result<Manifest> stored_manifest() const;
    Result<void> store(const Manifest& manifest) const;
    Result<Manifest> closed(const Manifest& open, bool succeeded) const;

    std::string directory_;
    std::string location_;
};

}  // namespace whygpu
