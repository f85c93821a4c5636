#pragma once

#include <memory>
#include <string>
#include <vector>

#include "os/edit.hpp"
#include "repair/change.hpp"

namespace whygpu {

/// What `whygpu fix` has changed in one environment, kept in that environment. Holding one is holding the
/// lock. When it is left empty, it leaves nothing behind.
class Journal {
public:
    /// `root` is put before every path, as for `LiveFiles`.
    static Result<std::unique_ptr<Journal>> open(const std::string& root, const std::string& home);
    /// Without the lock, and changing nothing. Empty if there is no journal.
    static Result<std::vector<Change>> read(const std::string& root, const std::string& home);
    static bool exists(const std::string& root, const std::string& home);

    Journal(std::string folder, std::string home, os::Descriptor lock);
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;
    ~Journal();

    const std::vector<Change>& changes() const { return changes_; }
    /// On the disk when this returns.
    Result<void> add(Change change);
    /// A record of packages goes with the line that opened it, which alone would claim all installed since.
    Result<void> drop_last();

    /// Where the last change keeps the file that it moved away.
    std::string kept_file() const;
    /// Where a file is written before it is moved into place.
    std::string scratch_file() const { return folder_ + "/new"; }
    const os::Descriptor& lock() const { return lock_; }

private:
    Result<void> load();

    std::string folder_;
    std::string home_;
    os::Descriptor lock_;
    os::Log log_;
    std::vector<Change> changes_;
    std::vector<std::size_t> ends_{0};  ///< The file's size with no change in it, with one, and so on.
    bool is_loaded_ = false;
};

}  // namespace whygpu
