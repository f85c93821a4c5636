#pragma once

#include "python/env/statements.hpp"
#include "python/imports/import_statements.hpp"

namespace whygpu {

/// Whether the module itself has a __getattr__, as opposed to one of its classes.
bool has_module_getattr(const std::vector<Statement>& statements);

/// A package that imports its parts on demand lists them for type checkers, under `if TYPE_CHECKING`.
Imports imports_on_demand(const std::vector<Statement>& statements);

}  // namespace whygpu
