#include <algorithm>

#include "checks/checks.hpp"
#include "checks/wording.hpp"
#include "frameworks/replay.hpp"
#include "plan/commands.hpp"
#include "plan/driver.hpp"
#include "snapshot/driver_codes.hpp"

namespace whygpu::checks {
namespace {

/// Sandboxes hide the bus and WSL has none, so an empty bus counts only when nothing else has seen a GPU.
bool has_sign_of_gpu(const Subject& subject) {
    const Hardware& hardware = subject.hardware;
    const DriverReport& cuda = hardware.answer.cuda.or_empty();
    const int result = hardware.init_result().value_or(cuda_code::no_device);
    const bool driver_spoke_of_one = result != 0 && result != cuda_code::no_device &&
                                     result != cuda_code::stub && result != cuda_code::unknown &&
                                     result != cuda_code::operating_system;
    return !hardware.gpus.empty() || subject.host.module.present() || driver_spoke_of_one ||
           cuda.end == DriverReport::End::timed_out || cuda.end == DriverReport::End::crashed ||
           subject.is_wsl();
}

void report_no_gpu(const Subject& subject, Findings& findings) {
    Finding& finding = findings.error("no-gpu", Effect::gpu_unused, "no-gpu.summary");
    finding.because("no-gpu.bus");
    const Library* libcuda = subject.loads.named(libcuda_name);
    if (libcuda != nullptr && libcuda->status == Library::Status::missing) finding.so("no-gpu.no_driver");
    if (!find_program(subject.files, subject.launch, "srun").empty()) {
        finding.fix({plan::ask_slurm_for_gpu()});
    }
    finding.fix("no-gpu.other_machine",
                {command::whygpu(subject, {"check", "--gpu", "A100", "--driver", "550"})});
    finding.fix("no-gpu.demo", {"whygpu demo"});
}

}  // namespace

void gpu_presence(const Subject& subject, Findings& findings) {
    if (subject.host.cards.present() && !has_sign_of_gpu(subject)) report_no_gpu(subject, findings);

    const std::vector<Gpu>& gpus = subject.hardware.gpus;
    const auto lost = std::ranges::count_if(gpus, &Gpu::lost);
    if (lost == 0) return;
    const bool others_work =
        std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.cuda_index && !gpu.lost; });
    Finding& finding = findings.problem("gpu-lost", !others_work, Effect::gpu_unused,
                                        {"gpu-lost.summary", {{"lost", lost}, {"count", gpus.size()}}});
    for (const Gpu& gpu : gpus) {
        if (gpu.lost) finding.because({"gpu-lost.which", {{"gpu", label_of(gpu)}}});
    }
    finding.fix_as_root("gpu-lost.fix", {"sudo dmesg | grep -i xid", "sudo reboot"});
}

}  // namespace whygpu::checks
