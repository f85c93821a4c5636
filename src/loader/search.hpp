#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loader/glibc.hpp"
#include "loader/resolution.hpp"

namespace whygpu {

/// RPATH, RUNPATH, LD_LIBRARY_PATH or the default folders, with the disk consulted once.
struct SearchPath {
    struct Folder {
        std::string path;
        Strings places;  ///< Its hardware subfolders that exist, then itself. Empty when it does not exist.
    };
    Via via = Via::none;
    std::string owner;
    std::vector<Folder> folders;
};

/// Looks for a library in one place at a time. `Process` knows in which order.
class Searcher {
public:
    Searcher(FileView& files, Glibc glibc, std::string current_folder)
        : files_(files), glibc_(std::move(glibc)), current_folder_(std::move(current_folder)) {}

    const Glibc& glibc() const { return glibc_; }

    /// Substitutes $ORIGIN, $LIB and $PLATFORM, and makes the result absolute.
    std::string expand(std::string_view text, const std::string& owner) const;
    SearchPath prepare(Via via, const std::string& owner, const Strings& entries) const;

    /// Each returns whether the search is over: something was taken, or the outcome cannot be known.
    bool try_file(Resolution& resolution, SearchStep step, const std::string& file) const;
    bool try_path(Resolution& resolution, const SearchPath& search) const;
    bool try_cache(Resolution& resolution, bool allow_default_folders) const;

private:
    FileView& files_;
    Glibc glibc_;
    std::string current_folder_;
};

}  // namespace whygpu
