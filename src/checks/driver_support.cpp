#include "checks/checks.hpp"
#include "plan/commands.hpp"

namespace whygpu::checks {

/// A real driver simply would not list such a GPU, so this arises only for a machine that is described.
void driver_support(const Subject& subject, Findings& findings) {
    const Hardware& hardware = subject.hardware;
    if (!hardware.driver) return;
    for (const Gpu& gpu : hardware.gpus) {
        if (!gpu.capability) continue;
        const auto last = last_driver_branch(*gpu.capability);
        if (!last || hardware.driver->major <= *last) continue;
        findings
            .error("driver-too-new", Effect::gpu_unused,
                   {"driver-too-new.summary", {{"driver", *hardware.driver}, {"gpu", gpu.name}}})
            .because({"driver-too-new.last", {{"capability", *gpu.capability}, {"branch", *last}}})
            .fix("driver-too-new.fix",
                 {command::whygpu(subject, {"check", "--gpu", gpu.name, "--driver", std::to_string(*last)})});
        return;
    }
}

}  // namespace whygpu::checks
