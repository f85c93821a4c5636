#pragma once

#include <cstddef>
#include <optional>

namespace whygpu::os {

/// Whether standard output is a terminal whose user has not declined colour.
bool terminal_wants_colour();

/// COLUMNS, or the terminal's width. A pipe has none, so that grep sees whole sentences.
std::optional<std::size_t> terminal_columns();

}  // namespace whygpu::os
