#pragma once

#include "base/finding/finding.hpp"
#include "diagnose/workloads/package_loader.hpp"

namespace whygpu::checks {

/// A framework's build for an older CUDA does not help the packages on it that need the newer driver too.
/// This names them in the framework's finding, and keeps `fix` from changing the framework under them.
void stack_cuda(FileView& files, const Hardware& hardware, const Framework& framework,
                const std::vector<GpuPackage>& packages, const PackageLoader& loader, Findings& findings);

}  // namespace whygpu::checks
