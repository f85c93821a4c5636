#pragma once

#include <optional>

#include "base/finding/fix.hpp"
#include "base/tables/releases.hpp"
#include "diagnose/context/context.hpp"

/// Where a CUDA run time comes from, for a framework that does not bring its own.
namespace whygpu::plan {

struct RuntimeNeed {
    Version cuda;
    Strings libraries;             ///< By file name.
    std::optional<Version> cudnn;  ///< The oldest that will do.

    /// All that a release opens.
    static RuntimeNeed of(const FrameworkRelease& release);

    bool is_only_cudnn() const;
    /// The need that remains once these libraries are linked.
    RuntimeNeed without(const std::vector<LocatedLibrary>& located) const;
};

/// The copies in standalone toolkits, as opposed to those in other environments.
std::vector<LocatedLibrary> installed_copies(const CheckContext& context, const RuntimeNeed& need);

/// Packages that meet the need. Empty when conda-forge, or PyPI, has none.
Strings conda_packages_for(const Hardware& hardware, const RuntimeNeed& need);
Strings wheels_for(const Hardware& hardware, const RuntimeNeed& need);

/// The environment's other CUDA frameworks, which an install must not disturb.
std::vector<Framework> other_frameworks_in(const WorkloadContext& context);

/// Installs with the environment's own package manager. Uses a separate conda prefix if that manager lacks
/// this CUDA, or would replace another framework's CUDA. `is_searched` says that the loader looks in the
/// conda environment's lib.
std::optional<Fix> install_runtime(const WorkloadContext& context, const RuntimeNeed& need, bool is_searched);

/// The steps to unpack NVIDIA's downloads in the home directory, where the next run finds them.
Fix unpack_runtime(const CheckContext& context, const RuntimeNeed& need);

/// When applied, creates links if possible. The pasted command puts a single directory on LD_LIBRARY_PATH, or
/// runs `whygpu fix` for several.
Step link_afterwards(const EnvContext& context, const Strings& directories);

}  // namespace whygpu::plan
