#pragma once

#include <functional>
#include <string>

#include "apply/journal.hpp"
#include "finding/fix.hpp"
#include "probe/live_files.hpp"
#include "stack/subject.hpp"

namespace whygpu {

/// An environment that is being changed.
struct Workplace {
    std::string root;  ///< Put before every path.
    Launch launch;
    Environment environment;
    Journal& journal;
    std::function<void(const Message&)> progress;

    /// Runs an install step's programs. They inherit the lock, so that it outlasts us if we are killed.
    Result<void> run(const action::Install& install) const;
    /// What a site-packages folder or a conda prefix holds now.
    std::vector<PackageState> packages(Change::Kind manager, const std::string& place) const;
    /// What is in such a place, and in the folder there that NVIDIA's wheels share.
    Strings entries(const std::string& site) const;
    /// Puts a whole file in place in one step.
    os::Io<void> put(const std::string& path, std::string_view text) const;
    /// The places of files that were set aside, where nothing is now.
    Strings vacated() const;
    /// Changes when a file is rewritten, or a folder gains or loses one.
    std::string fingerprint(const std::string& path) const;
};

/// The workplace as it is now. A view remembers its answers, so each look after a change needs a new one.
class FreshLook {
public:
    explicit FreshLook(const Workplace& place)
        : source_(place.root), files_(record_, &source_), place_(place) {}

    FileView& files() { return files_; }
    Setting setting() { return {files_, place_.launch, &place_.environment}; }

private:
    FileRecord record_;
    LiveFiles source_;
    FileView files_;
    const Workplace& place_;
};

/// "cannot link /x/y: No space left on device"
Result<void> explained(const os::Io<void>& outcome, const std::string& verb, const std::string& path);

}  // namespace whygpu
