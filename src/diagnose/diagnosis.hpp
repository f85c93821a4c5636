#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "diagnose/checks/checks.hpp"
#include "system/snapshot/snapshot.hpp"

namespace whygpu {

struct CheckOptions {
    checks::OptionalChecks extras;
    std::optional<DescribedMachine> other_machine;
    std::optional<std::string> package;  ///< Normalised. Check only this one, and what it needs.
    Strings arguments;                   ///< The command-line form of these options.
};

/// A Python package that was examined.
struct ExaminedPackage {
    std::string name;
    std::string version;
    std::string site;
    Strings imports;        ///< The modules that its users import.
    bool is_wanted = true;  ///< As in `GpuPackage`.
    bool is_named = false;  ///< By --package.

    std::string title() const { return version.empty() ? name : name + " " + version; }
};

/// One workload: a framework, another package, or a program. Where there is none, the environment or just the
/// machine. The first of each environment also holds the findings about the machine.
struct WorkloadResult {
    ProcessSpec launch;
    std::optional<Environment> environment;
    std::optional<Framework> framework;
    LoadReport loads;
    Strings architectures;  ///< Of the framework's own kernels.
    Hardware hardware;
    Findings findings;
    std::optional<ExaminedPackage> package;  ///< Set for a framework too.
    std::optional<Version> cuda;             ///< That it was built for.
    Verdict inherited = Verdict::ready;      ///< From the findings of other workloads, which it depends on.
    bool fails_with_another = false;  ///< What it inherits is a fault of a package, not of the machine.
    bool fails_as_extension = false;  ///< The finding is among its framework's.
    std::optional<Message>
        why_unknown;  ///< For a package that could not be judged, where no finding says so.

    bool is_program() const { return !launch.program.empty(); }
    bool is_other_package() const { return package && !framework; }
    /// Tells it from the others of its environment. Empty if there is no workload.
    std::string name() const;
    /// Without those about a framework's extensions.
    Findings own_findings() const;
    Verdict verdict() const { return std::max(own_findings().verdict(), inherited); }
    EnvContext context(FileView& files) const {
        return {files, launch, environment ? &*environment : nullptr};
    }
};

struct Diagnosis {
    std::vector<WorkloadResult> cases;  ///< Never empty.
    Strings without_frameworks;         ///< Environments left out, when others have something to check.
    Findings findings;                  ///< Of all cases, the root cause first.
};

/// Runs the checks for every launch in the machine's snapshot. Changes nothing except that snapshot's record.
Diagnosis diagnose(Machine& machine, const CheckOptions& check_options);

/// Loads the driver and surveys the hardware for the first launch, without frameworks or checks.
WorkloadResult survey(Machine& machine, const CheckOptions& check_options);

/// Runs the checks with every option, so that the snapshot can answer any later run.
void record_all_checks(Machine& machine);

/// The GPUs and the driver of a recorded machine, for --machine.
DescribedMachine describe(Machine& machine);

}  // namespace whygpu
