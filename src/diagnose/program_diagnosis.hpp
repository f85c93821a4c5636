#pragma once

#include "diagnose/diagnosis.hpp"

namespace whygpu {

/// Checks the machine, and the launch's program.
WorkloadResult check_program(Machine& machine, const ProcessSpec& launch, const CheckOptions& check_options);

}  // namespace whygpu
