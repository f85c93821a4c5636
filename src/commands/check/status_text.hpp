#pragma once

#include <string>

#include "base/output/page.hpp"
#include "diagnose/diagnosis.hpp"

/// The short table that shows what is right as well as what is wrong.
namespace whygpu {

void write_machine_rows(Page& page, const WorkloadResult& it);
void write_workload_rows(Page& page, const WorkloadResult& it);
/// A row for each package at fault in this environment, and one for all the others that were examined.
void write_package_rows(Page& page, const Diagnosis& diagnosis, const ProcessSpec& launch);

/// The GPUs, the driver and glibc in one line.
Message summary_of_machine(const WorkloadResult& it);

/// With ~ for the home directory.
std::string abbreviated(const std::string& path, const ProcessSpec& launch);

}  // namespace whygpu
