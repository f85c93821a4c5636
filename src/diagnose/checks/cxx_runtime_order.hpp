#pragma once

#include "base/finding/finding.hpp"
#include "diagnose/context/package_context.hpp"

namespace whygpu::checks {

/// A wheel with a RUNPATH ignores the RPATH of conda's Python, and so loads the system's libstdc++. Whatever
/// conda built, and is imported afterwards, then gets that older one too.
void cxx_runtime_order(const CheckContext& context, const PackageInventory& inventory,
                       const std::vector<GpuPackage>& gpu_packages, PackageLoader& loader,
                       Findings& findings);

}  // namespace whygpu::checks
