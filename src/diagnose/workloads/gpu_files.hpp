#pragma once

#include <optional>
#include <string>

#include "base/tables/frameworks.hpp"
#include "gpu/device/gpu_code.hpp"
#include "gpu/device/hardware.hpp"

/// What a native file shows of its use of the GPU.
namespace whygpu {

/// By its file name. NVML and NVTX do not count, since programs that never use the GPU link them too.
bool is_cuda_library(const std::string& name);

/// Whether a file links a library of CUDA or of a framework, or holds GPU code.
bool is_gpu_file(FileView& files, const std::string& file);

/// Whether it names a CUDA library, as it would to open one. This reads all its strings.
bool names_cuda_library(FileView& files, const std::string& file);

/// The framework that a file is linked against, or null.
const FrameworkInfo* linked_framework(FileView& files, const std::string& file);

/// The CUDA that it was built with. Telling that from a static run time means reading all its strings, so
/// that is done only for a driver that is too old for some CUDA.
std::optional<Version> cuda_of_file(FileView& files, const std::string& file, const Hardware& hardware);

/// How well its GPU code serves the GPU that it serves worst. Nothing if it has none.
struct CodeAssessment {
    CodeFit fit;
    CodeScan scan;  ///< The one that decided it.
};
std::optional<CodeAssessment> assess_code(FileView& files, const std::string& file, const Hardware& hardware);

/// Whether the name is that of a Python extension module, as in _C.cpython-311-x86_64-linux-gnu.so.
bool is_extension_module(std::string_view file);

}  // namespace whygpu
