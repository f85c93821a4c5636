#pragma once

#include "base/finding/finding.hpp"
#include "diagnose/context/context.hpp"

namespace whygpu::checks {

/// The failed reads that a check's findings may depend on. The others are in directories that are searched
/// only for a fix, such as other toolkits: a dead mount there must not hide a problem.
Strings relevant_failed_reads(const CheckContext& context, const Strings& failed_reads);

void report_failed_reads(const CheckContext& context, const Strings& reasons, Findings& findings);
bool has_failed_read(const Findings& findings);

/// Reports each library for which the search could not be followed to its end.
void report_unknown_libraries(const CheckContext& context, Findings& findings);

}  // namespace whygpu::checks
