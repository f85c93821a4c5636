#pragma once

#include <optional>
#include <vector>

#include "checks/checks.hpp"
#include "snapshot/snapshot.hpp"

namespace whygpu {

struct Inquiry {
    checks::Extras extras;
    std::optional<DescribedMachine> other_machine;
    Strings arguments;  ///< The options that ask for all this again.
};

/// One framework in one environment; or, where there is none, the environment or just the machine.
struct Case {
    Launch launch;
    std::optional<Environment> environment;
    std::optional<Framework> framework;
    LoadReport loads;
    Strings architectures;  ///< Of the framework's own kernels.
    Hardware hardware;
    Findings findings;

    Setting setting(FileView& files) const { return {files, launch, environment ? &*environment : nullptr}; }
};

struct Diagnosis {
    std::vector<Case> cases;     ///< Never empty.
    Strings without_frameworks;  ///< Environments left out, when others have something to check.
    Findings findings;           ///< Of all cases, the root cause first.
};

/// From facts to findings, for every launch in the machine's snapshot. Changes nothing but that record.
Diagnosis diagnose(Machine& machine, const Inquiry& inquiry);

/// The machine as the first launch meets it, whatever its frameworks need.
Case survey(Machine& machine, const Inquiry& inquiry);

/// Asks what other inquiries would ask, so that a snapshot can answer them too.
void rehearse_inquiries(Machine& machine);

/// The GPUs and the driver of a recorded machine, for --machine.
DescribedMachine describe(Machine& machine);

}  // namespace whygpu
