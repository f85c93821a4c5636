#pragma once

#include <optional>
#include <string>

#include "base/finding/finding.hpp"
#include "diagnose/context/context.hpp"

/// What the checks of nvcc and of XLA's ptxas have in common.
namespace whygpu::checks {

struct CudaHome {
    std::string directory;
    std::string source;  ///< The variable that names it, or PATH. Empty for the default.
};

/// The order in which PyTorch's cpp_extension looks.
CudaHome find_cuda_home(const CheckContext& context);

/// Some conda packages hold the nvcc driver alone.
Strings missing_parts(FileView& files, const std::string& home);

/// Adds a fix that uses or installs a toolkit of the workload's CUDA, other than the `current` one.
void offer_toolkit(const WorkloadContext& context, const std::string& current, Finding& finding);
/// Adds the evidence and the fix.
void explain_missing_nvcc(const WorkloadContext& context, const CudaHome& home, Finding& finding);

/// Reports a compiler that does not know one of the GPUs, and returns the finding.
Finding* check_compiler_age(const FrameworkContext& context, const std::string& tool, const Version& version,
                            bool fatal, Findings& findings);

/// An installed toolkit of the framework's CUDA major that has this file, the same minor first.
std::optional<std::string> toolkit_with(const WorkloadContext& context, const std::string& file);

}  // namespace whygpu::checks
