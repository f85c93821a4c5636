#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/version.hpp"

namespace whygpu {

struct GpuModel {
    std::string name;
    Version capability;
};

const std::vector<GpuModel>& gpu_models();

/// Takes a name as people type it or drivers print it: "2080ti", "NVIDIA A100-SXM4-80GB", "sm_86", "8.6".
std::optional<GpuModel> find_gpu_model(std::string_view name);

}  // namespace whygpu
