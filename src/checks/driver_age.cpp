#include "checks/checks.hpp"
#include "checks/wording.hpp"
#include "plan/administrator.hpp"
#include "plan/other_build.hpp"

namespace whygpu::checks {

void driver_age(const FrameworkSubject& subject, Findings& findings) {
    const Hardware& hardware = subject.hardware;
    const auto& cuda = subject.installed().cuda;
    if (!cuda || hardware.is_stub || hardware.may_run(*cuda)) return;

    Finding& finding = findings.error(
        "driver-too-old", Effect::gpu_unused,
        {"driver-too-old.summary", {{"framework", subject.framework.title()}, {"cuda", *cuda}}});
    const Message::Value level("level", text_of(hardware.cuda_level));
    finding.because(hardware.driver ? Message("driver-too-old.has", {{"driver", *hardware.driver}, level})
                                    : Message("driver-too-old.level", {level}));
    if (const auto minimum = minimum_driver(*cuda))
        finding.because({"driver-too-old.needs", {{"cuda", *cuda}, {"driver", *minimum}}});
    finding.so("driver-too-old.symptom");
    finding.fix(plan::build_for_this_machine(subject))
        .fix_as_root("fix.newer_driver", command::install_driver(subject));
}

}  // namespace whygpu::checks
