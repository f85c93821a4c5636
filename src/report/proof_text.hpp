#pragma once

#include <string>
#include <vector>

#include "proof/proof.hpp"
#include "report/page.hpp"

namespace whygpu {

/// For each case its trials, and where they differ from the prediction; then the findings.
std::string proof_text(const std::vector<Proof>& proofs, const Findings& findings, Style style);

}  // namespace whygpu
