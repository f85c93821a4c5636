#pragma once

#include <string>

#include "advice/advice.hpp"
#include "diagnosis/diagnosis.hpp"
#include "report/page.hpp"

namespace whygpu {

/// The best candidate with every installer's commands, and the rest with those that suit the machine.
std::string advice_text(const Case& machine, const Advice& advice, Style style);

const char* name_of(plan::Installer installer);

}  // namespace whygpu
