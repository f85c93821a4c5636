#include "checks/checks.hpp"
#include "plan/driver.hpp"
#include "snapshot/driver_codes.hpp"
#include "util/lists.hpp"

namespace whygpu::checks {

void kernel_module(const Subject& subject, Findings& findings) {
    const Hardware& hardware = subject.hardware;
    const auto nvml_result = hardware.answer.nvml.or_empty().init;
    // Sandboxes hide /proc/driver, so any other sign that the module is there outweighs its absence.
    const int result = hardware.init_result().value_or(cuda_code::no_device);
    const bool module_answered = hardware.driver_works() || nvml_result == 0 ||
                                 nvml_result == nvml_code::version_mismatch ||
                                 (result != cuda_code::no_device && result != cuda_code::unknown);
    const bool seems_absent = subject.host.module.absent() || nvml_result == nvml_code::driver_not_loaded;
    if (module_answered || !seems_absent || findings.has_error_in(Area::gpu) || subject.is_wsl()) return;
    if (Finding* missing = findings.find("driver-missing")) missing->so("driver-not-loaded.too");
    if (findings.has_error_in(Area::driver) || (!hardware.init_result() && hardware.gpus.empty())) return;

    Finding& finding = findings.error("driver-not-loaded", Effect::gpu_unused, "driver-not-loaded.summary");
    finding.because({"driver-not-loaded.evidence", {{"kernel", subject.host.kernel}}});
    const std::vector<PciCard>& cards = subject.host.cards.or_empty();
    for (const PciCard& card : cards) {
        if (card.driver.empty() || card.driver == "nvidia") continue;
        finding.because({"driver-not-loaded.other_driver", {{"card", card.bus_id}, {"driver", card.driver}}});
    }
    if (contains(cards, "nouveau", &PciCard::driver)) {
        finding.fix_as_root("driver-not-loaded.nouveau",
                            {"echo 'blacklist nouveau' | sudo tee /etc/modprobe.d/blacklist-nouveau.conf",
                             plan::rebuild_initramfs(subject), "sudo reboot"});
    } else {
        finding.fix_as_root("driver-not-loaded.load",
                            {"sudo modprobe nvidia || { sudo dkms autoinstall && sudo modprobe nvidia; }"});
    }
}

}  // namespace whygpu::checks
