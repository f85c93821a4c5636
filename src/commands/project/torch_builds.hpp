#pragma once

#include "base/finding/finding.hpp"
#include "commands/project/framework_builds.hpp"

/// PyTorch has indexes and images of its own, and extensions that are built for one release.
namespace whygpu::project {

/// Stands for an index, or its variant, where the project does not show which is used.
inline constexpr const char* unknown_index = "?";

/// "cu124" for an index of PyTorch's CUDA 12.4 wheels, or for a mirror of it. Empty for a mirror of PyPI.
std::string variant_of_index(const std::string& url);

/// For an image such as pytorch/pytorch:2.6.0-cuda12.4-cudnn9-runtime.
std::optional<PlannedPackage> framework_in_image(const std::string& image);

/// Reports an extension that was built for another release. Returns PyTorch's build if the extension is wrong
/// for it or known to go with it.
std::optional<PlannedBuild> judge_against_torch(const PlannedInstall& plan, const PlannedPackage& extension,
                                                Findings& findings);

}  // namespace whygpu::project
