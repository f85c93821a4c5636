#pragma once

#include <string>

#include "diagnosis/diagnosis.hpp"
#include "report/page.hpp"

/// The short table that shows what is right as well as what is wrong.
namespace whygpu {

void write_machine_rows(Page& page, const Case& it);
void write_framework_rows(Page& page, const Case& it);

/// The GPUs, the driver and glibc in one line.
Message summary_of_machine(const Case& it);

/// With ~ for the home folder.
std::string abbreviated(const std::string& path, const Launch& launch);

}  // namespace whygpu
