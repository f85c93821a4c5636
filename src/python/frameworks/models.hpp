#pragma once

#include "python/frameworks/framework.hpp"

/// Every framework, in the order of the report. Each has NAME.cpp here, which defines `NAME_model()`, and
/// data/frameworks/NAME.toml.
// clang-format off
#define WHYGPU_FRAMEWORKS(FRAMEWORK) \
    FRAMEWORK(tensorflow)            \
    FRAMEWORK(torch)                 \
    FRAMEWORK(jax)                   \
    FRAMEWORK(cupy)                  \
    FRAMEWORK(onnxruntime)           \
    FRAMEWORK(ctranslate2)           \
    FRAMEWORK(paddle)
// clang-format on

namespace whygpu {

#define WHYGPU_DECLARE_MODEL(name) FrameworkModel name##_model();
WHYGPU_FRAMEWORKS(WHYGPU_DECLARE_MODEL)
#undef WHYGPU_DECLARE_MODEL

}  // namespace whygpu
