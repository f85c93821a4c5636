#pragma once

#include <optional>
#include <string>

#include "base/util/version.hpp"
#include "system/snapshot/file_view.hpp"

namespace whygpu {

/// Such an extension module imports NumPy as it starts.
bool uses_numpy_api(FileView& files, const std::string& file);
/// Whether an extension module uses NumPy's C API as it was before NumPy 2, which then refuses to load it.
bool is_built_for_numpy_1(FileView& files, const std::string& file);
/// The oldest NumPy that an extension module accepts. Only those compiled with NumPy 2 say so.
std::optional<Version> oldest_numpy_for(FileView& files, const std::string& file);

}  // namespace whygpu
