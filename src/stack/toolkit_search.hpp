#pragma once

#include <vector>

#include "stack/toolkits.hpp"

namespace whygpu {

/// Looks in the places where CUDA libraries are kept, and in the folders that are `named`. Nearest first.
std::vector<Toolkit> find_toolkits(FileView& files, const Launch& launch, const Environment* environment,
                                   const Strings& named);

}  // namespace whygpu
