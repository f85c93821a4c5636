#pragma once

#include "diagnosis/diagnosis.hpp"
#include "stack/inventory.hpp"

namespace whygpu {

/// Replays the launch with the variables of `whygpu use`, and says where that will not do what it seems to.
Messages switch_warnings(Machine& machine, Launch launch, const InstalledCuda& cuda,
                         const Variables& switched);

}  // namespace whygpu
