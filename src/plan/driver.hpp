#pragma once

#include <optional>
#include <vector>

#include "finding/finding.hpp"
#include "stack/subject.hpp"

/// Fixes for the driver. Most are for the administrator, in the words of this machine's distribution.
namespace whygpu::plan {

/// For a libcuda that cannot be found: its folder, the container's flag, or an installation.
Fix supply_driver(const Subject& subject);

/// A driver that runs this CUDA. Nothing when NVIDIA has none for these GPUs.
std::vector<Fix> newer_driver(const Subject& subject, const Version& cuda);

/// Lets a real driver library through from behind the copy that the loader takes. Nothing when there is no
/// other, since the stray would then be the only one.
std::optional<Fix> bypass_driver_copy(const Subject& subject, const Resolution& stray);

Fix ask_slurm_for_gpu();

std::string rebuild_initramfs(const Subject& subject);

}  // namespace whygpu::plan
