#pragma once

#include <optional>
#include <string>
#include <vector>

#include "python/environment.hpp"

namespace whygpu {

/// A place on the machine that holds CUDA libraries, whether or not the loader looks there.
struct Toolkit {
    /// Nearest first: the order in which to offer them.
    enum class Origin { this_environment, system, home, other_environment, package_cache };

    Origin origin;
    std::string root;
    Strings folders;
    std::optional<Version> cuda;
    bool holds_other_libraries = false;  ///< As conda's lib does; too much to put on LD_LIBRARY_PATH.
};

struct LocatedLibrary {
    std::string name;
    std::string path;
    const Toolkit* toolkit;
};

/// Searches only when first asked, since home folders are often on NFS. At most `max_environments` are
/// looked into, and the walk of the home folder and /opt is bounded by `FileView::search`.
class ToolkitFinder {
public:
    static constexpr std::size_t max_environments = 100;

    ToolkitFinder(FileView& files, const Launch& launch, const Environment* environment)
        : files_(files), launch_(launch), environment_(environment) {}

    const std::vector<Toolkit>& all();

    /// Sound copies that truly are these libraries and suit this CUDA, from as few toolkits as will do.
    /// A cuDNN must be at least `cudnn`.
    std::vector<LocatedLibrary> locate(const Strings& names, const std::optional<Version>& cuda,
                                       const std::optional<Version>& cudnn = {});

private:
    FileView& files_;
    const Launch& launch_;
    const Environment* environment_;
    std::optional<std::vector<Toolkit>> toolkits_;
};

}  // namespace whygpu
