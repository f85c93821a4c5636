#pragma once

#include <map>
#include <string>
#include <vector>

#include <toml++/toml.h>

#include "base/util/result.hpp"

namespace whygpu::project {

/// A value that may be absent, or of any type.
using TomlView = toml::node_view<const toml::node>;

/// A failure names the line.
Result<toml::table> parse_toml(std::string_view text);

/// Empty unless it is a string.
std::string text_of(TomlView node);
/// The elements of an array, or else the one value.
std::vector<TomlView> items_of(TomlView node);
std::map<std::string, TomlView> entries_of(TomlView node);

}  // namespace whygpu::project
