#pragma once

#include "python/imports/import_statements.hpp"

namespace whygpu {

/// The imports that run whenever this source is imported.
std::vector<ImportStatement> find_imports(std::string_view source);

}  // namespace whygpu
