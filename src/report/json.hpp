#pragma once

#include <string>

#include "diagnosis/diagnosis.hpp"

/// Scripts rely on these fields, which docs/json.md describes: add to them, never change one.
namespace whygpu {

std::string check_json(const Diagnosis& diagnosis, const Messages& remarks);
std::string libs_json(const Diagnosis& diagnosis);

}  // namespace whygpu
