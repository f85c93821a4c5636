#pragma once

#include <optional>
#include <string>

#include "python/env/environment.hpp"

/// What the models of several frameworks read in an installed package.
namespace whygpu {

/// The value in `name = 'value'` or `name: Optional[str] = None`.
std::optional<std::string> assigned(FileView& files, const std::string& file, const std::string& name);

/// The compiled module that this Python would import. `stem` is its path, up to the first dot of its name.
std::optional<std::string> find_module(FileView& files, const Environment& environment,
                                       const std::string& stem);
/// By the version in an extension module's name.
bool is_for_another_python(const Environment& environment, std::string_view file);
/// The same; or, if there is none, a name that Python would look for.
std::string module_path(FileView& files, const Environment& environment, const std::string& stem);

/// The name by which a file links one of NVIDIA's libraries: "libcudart.so.12" for "cudart".
std::optional<std::string> linked_name(FileView& files, const std::string& file, const std::string& stem);
/// The CUDA that such a name of cudart, cuBLAS or NVRTC stands for. From 11 on it is only the major version.
std::optional<Version> cuda_of_name(const std::string& name);

/// A library in the first of NVIDIA's wheels to have it; `part` is the directory under nvidia.
std::optional<std::string> find_in_wheels(FileView& files, const Environment& environment,
                                          const std::string& part, const std::string& name);

}  // namespace whygpu
