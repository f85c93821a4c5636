#pragma once

#include "diagnose/context/context.hpp"
#include "diagnose/workloads/package_loader.hpp"

namespace whygpu {

/// For a workload that is a Python package. Created by `PackageWorkload`.
struct PackageContext : WorkloadContext {
    const GpuPackage& gpu_package;
    const PackageLoad& load;
    const PackageInventory& inventory;

    const PythonPackage& package() const { return *gpu_package.package; }
};

}  // namespace whygpu
