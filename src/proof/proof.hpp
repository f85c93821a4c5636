#pragma once

#include <vector>

#include "diagnosis/diagnosis.hpp"
#include "proof/trial.hpp"

namespace whygpu {

/// What really happened for one case, beside what was predicted.
struct Proof {
    const Case* predicted;
    std::vector<Trial> kernels;
    std::vector<Trial> framework;

    Verdict verdict() const;
    /// Where the result is not what `check` said it would be.
    Messages differences() const;
    /// Why work failed: what `check` found, and what only trying could show.
    Findings findings(FileView& files) const;
};

/// "the convolution on GPU 0 (A10)"
Message describe(const Trial& trial, const Hardware& hardware);

}  // namespace whygpu
