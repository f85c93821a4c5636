#pragma once

#include <map>
#include <string>

#include "base/os/edit.hpp"

namespace whygpu {

struct FileState : os::FileStatus {
    /// A link's target. A directory has one if it is reached through a link.
    std::string target;

    /// Also true for a copy that preserved the mtime.
    bool looks_like(const FileState& other) const;
};

/// By path from a root, so that each directory comes before what it holds. The root itself is ".".
using FileListing = std::map<std::string, FileState>;

/// Empty unless the path is a file, a link or a directory.
std::optional<FileState> file_state(const std::string& path);

/// The directory that holds a path of a listing.
std::string listed_parent(const std::string& path);

/// Adds a path and the directories above it, but nothing below it.
void list_entry(const std::string& root, const std::string& path, FileListing& listing);

/// Also adds everything below the path, except whygpu's own directories. Only the path itself is followed if
/// it is a link.
void list_tree(const std::string& root, const std::string& path, FileListing& listing);

/// Adds at most `count` of the entries below a directory that is already listed.
void list_tree_up_to(std::size_t count, const std::string& root, const std::string& directory,
                     FileListing& listing);

}  // namespace whygpu
