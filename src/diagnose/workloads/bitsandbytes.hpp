#pragma once

#include "diagnose/workloads/package_loader.hpp"

namespace whygpu {

inline constexpr std::string_view bitsandbytes_name = "bitsandbytes";
inline constexpr const char* bitsandbytes_variable = "BNB_CUDA_VERSION";

/// The library that bitsandbytes would open, of those that it ships for each CUDA. If there is none, says why
/// in `result`.
std::string bitsandbytes_library(FileView& files, const ProcessSpec& launch, const PythonPackage& package,
                                 const std::vector<Framework>& frameworks, PackageLoad& result);

}  // namespace whygpu
