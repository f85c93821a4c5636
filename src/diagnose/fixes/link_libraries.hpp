#pragma once

#include <vector>

#include "base/finding/fix.hpp"
#include "diagnose/context/context.hpp"

namespace whygpu::plan {

/// Fixes that make the loader find libraries that are already on the machine, best first: symlinks in an
/// environment directory that it already searches, which need no activation; then LD_LIBRARY_PATH.
std::vector<Fix> link_libraries(const WorkloadContext& context, const std::vector<LocatedLibrary>& located);

/// Quarantines the environment's renamed or broken files of these names, which the loader might still find
/// first.
Steps quarantine_bad_copies(const WorkloadContext& context, const Strings& names);

}  // namespace whygpu::plan
