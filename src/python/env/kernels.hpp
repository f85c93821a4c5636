#pragma once

#include <string>

#include "base/util/result.hpp"
#include "system/snapshot/file_view.hpp"
#include "system/snapshot/launch.hpp"

namespace whygpu {

/// How the Jupyter on this shell's PATH would start a kernel, given by its name or its display name. Nothing
/// is activated, so it gets the shell's variables and those in its kernel.json.
Result<ProcessSpec> launch_of_kernel(FileView& files, const ProcessSpec& shell, const std::string& name);

}  // namespace whygpu
