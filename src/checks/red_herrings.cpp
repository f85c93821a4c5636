#include "checks/checks.hpp"
#include "plan/commands.hpp"
#include "stack/compilers.hpp"
#include "util/path.hpp"

namespace whygpu::checks {

/// People compare `nvcc -V` and nvidia-smi's banner with their framework's CUDA, and mend what is not broken.
void red_herrings(const FrameworkSubject& subject, Findings& findings) {
    const auto& cuda = subject.installed().cuda;
    const Library* runtime = subject.loads.find("cudart");
    if (!cuda || runtime == nullptr || findings.verdict() == Verdict::not_ready) return;
    const std::string nvcc = find_program(subject.files, subject.launch, "nvcc");
    const auto nvcc_version = nvcc.empty() ? std::nullopt : cuda_tool_version(subject.files, nvcc);
    if (!nvcc_version || nvcc_version->major == cuda->major) return;

    Finding& finding =
        findings.note("harmless-notice", {"harmless-notice.nvcc", {{"version", *nvcc_version}}});
    finding.because({"harmless-notice.source",
                     {{"framework", subject.framework.title()},
                      {"cuda", *cuda},
                      {"folder", path::parent(runtime->path)}}});
    finding.because("harmless-notice.banner")
        .fix("harmless-notice.see", {command::whygpu(subject, {"libs"})});
}

}  // namespace whygpu::checks
