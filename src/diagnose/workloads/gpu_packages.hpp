#pragma once

#include <string>
#include <vector>

#include "base/tables/extensions.hpp"
#include "base/tables/packages.hpp"
#include "python/frameworks/framework.hpp"
#include "python/packages/inventory.hpp"

namespace whygpu {

/// A package that uses the GPU: a framework, one with GPU code of its own, or one that runs on those.
struct GpuPackage {
    const PythonPackage* package;
    const Framework* framework = nullptr;  ///< Set if it is one. Its model then loads its files.
    const KnownPackage* known = nullptr;
    const ExtensionKind* extension = nullptr;
    Strings gpu_files;
    /// False if it is only there because another package requires it, which may never use it on this machine.
    bool is_wanted = true;
    /// False if it is only here because the user named it.
    bool shows_gpu_use = true;

    bool is_listed() const { return known != nullptr || extension != nullptr; }
    /// What its users import.
    Strings imports() const;
};

/// The frameworks come first. With `only`, just that package and the GPU packages that it needs.
std::vector<GpuPackage> find_gpu_packages(FileView& files, const Environment& environment,
                                          const PackageInventory& inventory,
                                          const std::vector<Framework>& frameworks,
                                          const PythonPackage* only);

/// Whether this is the name of a package that installs a framework, such as tensorflow-cpu.
bool is_frameworks_package(const std::string& name);

bool declares_cuda_libraries(const PythonPackage& package);

/// Whether a package is only a set of NVIDIA's libraries. Those are checked with whatever loads them.
bool is_cuda_runtime(const PythonPackage& package);

}  // namespace whygpu
