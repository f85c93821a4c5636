#pragma once

#include "diagnose/workloads/import_faults.hpp"

namespace whygpu {

/// What the records of these packages suggest, with no victims yet. This is quick, since a healthy
/// environment pays for it too.
std::vector<ImportFault> find_import_suspects(FileView& files, const ProcessSpec& launch,
                                              const PackageInventory& inventory, const PackageSet& packages);

bool uses_numpy_api(FileView& files, const std::string& file);
/// Whether an extension module uses NumPy's C API as it was before NumPy 2, which then refuses to load it.
bool is_built_for_numpy_1(FileView& files, const std::string& file);
/// The oldest NumPy that an extension module accepts. Only those compiled with NumPy 2 say so.
std::optional<Version> oldest_numpy_for(FileView& files, const std::string& file);

}  // namespace whygpu
