#pragma once

#include "base/util/message.hpp"
#include "system/loader/resolution.hpp"

namespace whygpu::checks {

/// Whether a file needs a symbol or a library of PyTorch's that this one does not have.
bool is_torch_abi_failure(const LoadFailure& failure);
Message torch_abi_evidence(const LoadFailure& failure, const std::string& file);

}  // namespace whygpu::checks
