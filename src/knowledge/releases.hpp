#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/version.hpp"

namespace whygpu {

/// One official GPU build of a framework. Tables serve what is not installed; binaries speak for what is.
struct FrameworkRelease {
    std::string framework;
    Version version;  ///< Two numbers.
    Version oldest_python;
    Version newest_python;
    bool python2 = false;
    Version cuda;
    Version cudnn;  ///< The oldest that it accepts; zero when the wheel brings its own.
    Version lowest_capability;
    Version highest_capability;
    std::string index;  ///< Empty for PyPI.

    bool supports_python(const Version& python) const;
    bool serves(const Version& capability) const;
};

/// Oldest first.
const std::vector<FrameworkRelease>& framework_releases();

const FrameworkRelease* find_release(std::string_view framework, const Version& version);

/// Where PyTorch publishes a variant such as "cu126".
std::string pytorch_index(std::string_view variant);

}  // namespace whygpu
