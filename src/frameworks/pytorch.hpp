#pragma once

#include "frameworks/framework.hpp"

namespace whygpu {

FrameworkModel pytorch_model();

}  // namespace whygpu
