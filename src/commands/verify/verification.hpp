#pragma once

#include <vector>

#include "commands/verify/test_run.hpp"
#include "diagnose/diagnosis.hpp"

namespace whygpu {

/// The test results for one workload, with the prediction.
struct Verification {
    const WorkloadResult* predicted;
    std::vector<TestRun> kernels;
    std::vector<TestRun> framework;  ///< For any other package, just its import.
    bool shares_kernels = false;     ///< An earlier workload reports those.

    /// Whether it is a package that only came with another, and that `check` found nothing against.
    bool is_optional() const;
    Verdict verdict() const;
    /// Where the result is not what `check` said it would be.
    Messages differences() const;
    /// The findings of `check`, plus the failures that only running the tests revealed.
    Findings findings(FileView& files) const;
};

/// "the convolution on GPU 0 (A10)"
Message describe(const TestRun& test, const Hardware& hardware);

}  // namespace whygpu
