#pragma once

#include "util/result.hpp"

namespace whygpu::cli {

/// Lays the user's tables over the built-in ones: the file that WHYGPU_TABLES names, or else
/// whygpu/tables.toml in their configuration folder, if it is there.
Result<void> take_own_tables();

}  // namespace whygpu::cli
