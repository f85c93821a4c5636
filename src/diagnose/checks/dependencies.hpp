#pragma once

#include <vector>

#include "base/finding/finding.hpp"
#include "diagnose/context/package_context.hpp"
#include "diagnose/workloads/import_faults.hpp"

namespace whygpu::checks {

/// How much a fault costs the user. Nothing if it is not worth a word.
std::optional<Severity> severity_of(const ImportFault& fault, bool asker_uses_gpu);

/// Adds one finding for all the faults that have the same culprit. The worst comes first.
void report_dependency(const WorkloadContext& context, const PackageInventory& inventory,
                       const std::vector<const ImportFault*>& faults, Severity severity, Findings& findings);

}  // namespace whygpu::checks
