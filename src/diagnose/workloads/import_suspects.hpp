#pragma once

#include "diagnose/workloads/import_faults.hpp"

namespace whygpu {

/// What the records of these packages suggest, with no victims yet. This is quick, since a healthy
/// environment pays for it too.
std::vector<ImportFault> find_import_suspects(FileView& files, const ProcessSpec& launch,
                                              const PackageInventory& inventory, const PackageSet& packages);

}  // namespace whygpu
