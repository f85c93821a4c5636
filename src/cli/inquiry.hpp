#pragma once

#include "cli/options.hpp"
#include "diagnosis/diagnosis.hpp"

namespace whygpu::cli {

/// What the options ask beyond the target: the extras, and the machine of --gpu, --driver or --machine.
Result<Inquiry> inquiry_for(const Options& options);

}  // namespace whygpu::cli
