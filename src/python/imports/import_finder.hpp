#pragma once

#include "python/env/statements.hpp"
#include "python/imports/import_statements.hpp"

namespace whygpu {

/// The imports that run whenever a module of these statements is imported.
Imports find_imports(const std::vector<Statement>& statements, const Version& python);

/// Reads the shape of a `from MODULE import NAMES`.
ImportStatement parse_from(std::string_view shape);

}  // namespace whygpu
