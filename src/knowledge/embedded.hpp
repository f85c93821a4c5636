#pragma once

#include <string_view>

namespace whygpu {

/// A file from data/, built into the program by cmake/Embed.cmake. Empty if there is no such file.
std::string_view embedded_file(std::string_view name);

}  // namespace whygpu
