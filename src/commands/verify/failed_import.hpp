#pragma once

#include "commands/verify/test_run.hpp"
#include "diagnose/diagnosis.hpp"

namespace whygpu {

/// Names the cause of an import that failed though `check` did not expect it to, from Python's own error.
void report_failed_import(const TestRun& test, const ExaminedPackage& package, bool fatal,
                          const EnvContext& context, Findings& findings);

}  // namespace whygpu
