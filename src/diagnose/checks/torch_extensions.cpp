#include "diagnose/fixes/torch_extensions.hpp"

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/checks/blame.hpp"
#include "diagnose/checks/checks.hpp"
#include "diagnose/checks/torch_abi.hpp"
#include "diagnose/checks/wording.hpp"

namespace whygpu::checks {
namespace {

using Kind = LoadFailure::Kind;

class ExtensionChecker {
public:
    ExtensionChecker(const FrameworkContext& context, const Extension& extension, Findings& findings)
        : context_(context), files_(context.files), extension_(extension), findings_(findings) {}

    /// Reports at most one finding for each package: the first cause hides the others, and its fix covers
    /// them too.
    void examine() {
        // One that compares CUDA versions stops at that, before it meets a missing symbol.
        const bool compares_cuda = !extension_.kind->cuda_function.empty();
        if (report_damage() || (!compares_cuda && report_other_pytorch()) || report_other_cuda() ||
            report_other_pytorch() || report_old_runtime())
            return;
        report_without_cuda();
    }

private:
    Message::Value extension() const { return {"extension", extension_.title()}; }
    Message::Value framework() const { return {"framework", context_.framework.title()}; }

    void conclude(Finding& finding, Fix fix) const {
        if (extension_.pin && extension_.pin != context_.installed().version)
            finding.because({"extension.pin", {{"version", *extension_.pin}}});
        finding.fix({std::move(fix)});
    }

    bool report_damage() {
        const LoadFailure* failure =
            find_if(extension_.failures, [](const LoadFailure& one) { return one.kind == Kind::bad_file; });
        if (failure == nullptr || concerns_driver(*failure)) return false;
        findings_.error("library-unloadable", Effect::none, {"extension.unloadable", {extension()}})
            .because(defect_of(files_, *failure))
            .fix({plan::reinstalled_extension(context_, extension_)});
        return true;
    }

    bool report_other_cuda() {
        const auto& wanted = context_.installed().cuda;
        if (!extension_.cuda || !wanted) return false;
        const ExtensionKind& kind = *extension_.kind;
        const bool is_tested = !kind.cuda_function.empty();
        const bool tests_minor =
            is_tested && has_text(extension_.cuda->text, ".") && *extension_.cuda != *wanted &&
            !files_.lines(path::join(extension_.site, kind.cuda_test), kind.minor_test).or_empty().empty();
        if (extension_.cuda->major == wanted->major && !tests_minor) return false;

        const LoadFailure* failure =
            find_if(extension_.failures, [](const LoadFailure& one) { return one.kind != Kind::unknown; });
        Finding& finding = findings_.problem(
            "toolkit-mismatch", is_tested || failure != nullptr, Effect::none,
            {"toolkit-mismatch.extension",
             {extension(), {"built_for", *extension_.cuda}, framework(), {"cuda", *wanted}}});
        finding.because({"extension.file", {{"path", extension_.file}}});
        if (failure != nullptr) {
            finding.so(defect_of(files_, *failure));
        } else {
            finding.so(is_tested ? "extension.refuses" : "extension.two_runtimes");
        }
        conclude(finding, plan::matching_extension(context_, extension_));
        return true;
    }

    bool report_other_pytorch() {
        const LoadFailure* failure = find_if(extension_.failures, is_torch_abi_failure);
        if (failure == nullptr) return false;
        Finding& finding = findings_.error("extension-abi-mismatch", Effect::none,
                                           {"extension-abi-mismatch.summary", {extension(), framework()}});
        finding.because(torch_abi_evidence(*failure, extension_.file));
        finding.so(extension_.kind->name == "torchvision" ? "extension-abi-mismatch.nms"
                                                          : "extension-abi-mismatch.symptom");
        conclude(finding, plan::matching_extension(context_, extension_));
        return true;
    }

    bool report_old_runtime() {
        const LoadFailure* failure = find_if(extension_.failures, is_cxx_runtime_failure);
        if (failure == nullptr) return false;
        Finding& finding = findings_.error("cxx-runtime-too-old", Effect::none,
                                           {"cxx-runtime-too-old.summary",
                                            {{"library", failure->name},
                                             {"asker", extension_.title()},
                                             {"version", failure->versions.back()}}});
        finding.because({"extension.file", {{"path", extension_.file}}}).so(loader_error_of(*failure));
        finding.fix({plan::rebuilt_extension(context_, extension_)});
        return true;
    }

    /// Only for extensions whose CUDA builds are known to have kernels in this file.
    bool report_without_cuda() {
        if (extension_.kind->name != "torchvision" || extension_.cuda ||
            !files_.gpu_code(extension_.file, CodeScan::typical).absent())
            return false;
        Finding& finding = findings_.warning("toolkit-mismatch",
                                             {"toolkit-mismatch.cpu_extension", {extension(), framework()}});
        finding.because({"extension.file", {{"path", extension_.file}}}).so("extension.no_backend");
        conclude(finding, plan::matching_extension(context_, extension_));
        return true;
    }

    const FrameworkContext& context_;
    FileView& files_;
    const Extension& extension_;
    Findings& findings_;
};

}  // namespace

void torch_extensions(const FrameworkContext& context, Findings& findings) {
    // They would have to match whichever PyTorch replaces this one.
    if (findings.has_error_in(Area::build) || findings.has_error_in(Area::gpu_code)) return;
    for (const Extension& extension : context.loads.extensions) {
        const std::size_t count_before = findings.all().size();
        ExtensionChecker(context, extension, findings).examine();
        if (findings.all().size() == count_before) continue;
        findings.all().back().extension = extension.title();
        findings.all().back().packages = {extension.package ? extension.package->state().name
                                                            : extension.kind->name};
    }
}

}  // namespace whygpu::checks
