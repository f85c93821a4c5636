#pragma once

#include "stack/subject.hpp"

/// Commands for whoever has root, in the words of this machine's distribution. whygpu never runs them.
namespace whygpu::command {

Strings install_driver(const Subject& subject);
std::string rebuild_initramfs(const Subject& subject);

}  // namespace whygpu::command
