#pragma once

#include "python/packages/inventory.hpp"

namespace whygpu {

/// A package's native files that are gone, or are no longer what their names say. Only those whose size
/// differs from the record are read.
Strings damaged_files(FileView& files, const PythonPackage& package);

}  // namespace whygpu
