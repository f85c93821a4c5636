#pragma once

#include <vector>

#include "base/finding/fix.hpp"
#include "diagnose/context/context.hpp"

namespace whygpu::plan {

/// Such as libcudnn.so.
bool is_unversioned(const std::string& name);

/// NVIDIA's wheels do not have such names, and whygpu makes no link under a name that is not a SONAME. So
/// these fixes put a whole toolkit on LD_LIBRARY_PATH: one that is on the machine, or a new one from
/// conda-forge.
std::vector<Fix> provide_unversioned_libraries(const WorkloadContext& context, const Strings& names);

}  // namespace whygpu::plan
