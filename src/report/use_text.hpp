#pragma once

#include <string>

#include "plan/toolkit_switch.hpp"
#include "report/page.hpp"
#include "util/shell.hpp"

namespace whygpu {

std::string toolkits_text(const Inventory& inventory, const Launch& launch, Shell shell, Style style);

/// For `eval`. Each line ends in a semicolon, so that it survives being joined into one.
std::string switch_code(Shell shell, const plan::VariableChanges& changes);

/// Whether the shell is pointed at this toolkit.
bool is_current(const InstalledCuda& cuda, const Variables& variables);

}  // namespace whygpu
