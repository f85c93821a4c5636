#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/util/result.hpp"

namespace whygpu {

/// The strings of a JSON document by their JSON pointers, such as "/argv/0". This spares the callers the
/// library's slow header. An error gives the line and column.
Result<std::map<std::string, std::string>> strings_in_json(std::string_view text);

}  // namespace whygpu
