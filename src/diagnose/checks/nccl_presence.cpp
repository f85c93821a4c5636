#include <algorithm>

#include "base/util/lists.hpp"
#include "diagnose/checks/checks.hpp"
#include "python/frameworks/load_simulator.hpp"

namespace whygpu::checks {

/// Older releases have NCCL built in. Those that open it ask for its wheel.
void nccl_presence(const FrameworkContext& context, Findings& findings) {
    if (!context.loads.lacks_nccl || context.hardware.to_serve().size() < 2 ||
        findings.verdict() == Verdict::not_ready)
        return;
    std::vector<Distribution> wheels = context.installed().owners;
    append(wheels, context.installed().attachments);
    const auto asks_for_it = [&](const Distribution& it) {
        return !context.files.lines(it.metadata + "/METADATA", "Requires-Dist: nvidia-nccl")
                    .or_empty()
                    .empty();
    };
    if (std::ranges::none_of(wheels, asks_for_it)) return;

    Finding& finding = findings.warning(
        "library-missing",
        {"library-missing.summary", {{"framework", context.workload.title}, {"libraries", nccl_name}}});
    finding.libraries = {nccl_name};
    finding.because("library-missing.nccl").fix(context.workload.provide_libraries({nccl_name}));
}

}  // namespace whygpu::checks
