#pragma once

#include "apply/workplace.hpp"

namespace whygpu {

/// Takes the steps, each only after checking its grounds again and writing it in the journal.
/// If one fails, those before it are taken back.
Result<void> carry_out(const Workplace& place, const Steps& steps);

}  // namespace whygpu
