#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/util/text.hpp"

namespace whygpu {

/// One Python statement, in a form that can be compared as text.
struct Statement {
    /// Without comments and needless spaces. `$` stands for each string literal, and `?` for one whose value
    /// cannot be read, as in `sys.path.insert(0,$)`.
    std::string shape;
    Strings literals;        ///< The value of each `$`.
    bool is_nested = false;  ///< In a function, a condition or a loop, so it may never run.
    std::size_t indent = 0;  ///< In characters. One more after a semicolon in a one-line block.
};

inline bool is_identifier_character(char c) {
    return is_alnum(c) || c == '_';
}

std::string_view leading_identifier(std::string_view text);

/// Accepts any text: what is not Python gives shapes that match nothing.
std::vector<Statement> python_statements(std::string_view source);

}  // namespace whygpu
