#pragma once

#include "python/imports/import_graph.hpp"
#include "python/packages/inventory.hpp"

namespace whygpu {

/// The files of a package that one of its modules opens with ctypes as it is imported. A call that names no
/// file stands for `main_file` if that is known, and otherwise for the package's only library.
Strings libraries_opened_by(const Module& module, const PythonPackage& package, const std::string& main_file,
                            ImportGraph& imports);

/// Mapping a truncated file kills the process with SIGBUS, which no `try` catches.
bool kills_on_load(FileView& files, const std::string& file);

}  // namespace whygpu
