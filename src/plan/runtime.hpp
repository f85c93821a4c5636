#pragma once

#include <optional>

#include "finding/finding.hpp"
#include "stack/subject.hpp"

namespace whygpu::plan {

/// Which part of a CUDA run time to install.
struct RuntimeNeed {
    Version cuda;
    Strings libraries;  ///< By file name.
    std::optional<Version> cudnn;
};

bool conda_has_runtime(const Version& cuda);

/// Installs libraries from conda-forge into `prefix`, which is created unless it `exists`. Nothing when
/// conda-forge has no such CUDA. The caller sees to it that the loader looks there.
std::optional<std::string> conda_install_runtime(const Subject& subject, const std::string& prefix,
                                                 bool exists, const RuntimeNeed& need);

/// The steps to unpack NVIDIA's installer in the home folder, for a CUDA that no package manager here has.
Fix unpack_installer(const Subject& subject, const Version& cuda);

}  // namespace whygpu::plan
