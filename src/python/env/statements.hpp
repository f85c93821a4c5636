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
    std::size_t indent = 0;  ///< In characters. One more than its header in a one-line block.

    std::string_view keyword() const;
};

inline bool is_identifier_character(char c) {
    return is_alnum(c) || c == '_';
}

std::string_view leading_identifier(std::string_view text);
/// With the keywords and numbers.
Strings identifiers_in(std::string_view shape);
/// Whether the text has the form of "a.b.c".
bool is_dotted_name(std::string_view text);

/// Accepts any text: what is not Python gives shapes that match nothing.
std::vector<Statement> python_statements(std::string_view source);

}  // namespace whygpu
