#include "diagnose/checks/checks.hpp"
#include "diagnose/checks/failed_reads.hpp"
#include "diagnose/checks/wording.hpp"
#include "diagnose/fixes/shell_commands.hpp"
#include "system/snapshot/failed_read.hpp"

namespace whygpu::checks {

/// A "ready" verdict needs evidence, so report everything that could not be checked.
void unverified_checks(const CheckContext& context, Findings& findings) {
    report_unknown_libraries(context, findings);
    const Hardware& hardware = context.hardware;
    if (hardware.described) {
        if (hardware.gpus.empty() || !hardware.cuda_level) {
            const std::string gpu = hardware.gpus.empty() ? "A100" : hardware.gpus.front().name;
            const std::string driver = hardware.driver ? hardware.driver->text : "550";
            findings
                .undetermined(hardware.gpus.empty() ? "undetermined.no_gpu_given"
                                                    : "undetermined.no_driver_given")
                .fix("undetermined.describe",
                     {command::whygpu(context, {"check", "--gpu", gpu, "--driver", driver})});
        }
    } else if (const auto limit = limit_in(hardware.answer.cuda)) {
        findings
            .undetermined({"driver_limit.summary", {{"limit", limit->command}, {"failure", limit->failure}}})
            .because("driver_limit.same")
            .fix("driver_limit.raise", {limit->raise, command::whygpu(context, {"check"})});
    } else if (!hardware.driver_works()) {
        const auto& answer = hardware.answer.cuda;
        findings.undetermined(answer.unknown() ? Message("undetermined.driver", {{"reason", answer.reason()}})
                                               : Message("undetermined.driver_silent"));
    }
    for (const Gpu& gpu : hardware.visible()) {
        if (!gpu.capability) findings.undetermined({"undetermined.capability", {{"gpu", label_of(gpu)}}});
    }
}

}  // namespace whygpu::checks
