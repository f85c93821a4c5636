#pragma once

#include "python/env/statements.hpp"
#include "python/imports/import_statements.hpp"

namespace whygpu {

/// The imports that run whenever a module of these statements is imported.
std::vector<ImportStatement> find_imports(const std::vector<Statement>& statements, const Version& python);

/// Whether the text has the form of "a.b.c".
bool is_module_name(std::string_view text);

/// Reads the shape of a `from MODULE import NAMES`.
ImportStatement parse_from(std::string_view shape);

}  // namespace whygpu
