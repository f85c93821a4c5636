#include "checks/checks.hpp"
#include "plan/commands.hpp"
#include "plan/other_build.hpp"
#include "util/lists.hpp"

namespace whygpu::checks {
namespace {

using Build = Installation::Build;

/// Says why the first copy wins, and how to let the other through.
void explain_shadow(const FrameworkSubject& subject, const Installation& hidden, Finding& finding) {
    const std::string site = subject.installed().site();
    const Message::Value other("hidden", hidden.folder);
    const Message::Value version("version", hidden.full_version);
    if (site == subject.python().user_site) {
        finding.because({"shadow.user_site", {other, version}})
            .fix("shadow.no_user_site", {"export PYTHONNOUSERSITE=1"});
    } else if (contains(subject.launch.folders_in("PYTHONPATH"), site,
                        [&](const auto& it) { return subject.files.tidy(it); })) {
        Strings kept = subject.launch.folders_in("PYTHONPATH");
        std::erase_if(kept, [&](const std::string& folder) { return subject.files.tidy(folder) == site; });
        finding.because({"shadow.pythonpath", {other, version}})
            .fix("shadow.no_pythonpath",
                 {kept.empty() ? "unset PYTHONPATH" : command::set_variable("PYTHONPATH", join(kept, ":"))});
    } else {
        const auto& owners = subject.installed().owners;
        finding.because({"shadow.later", {other, version}})
            .fix("shadow.remove",
                 {command::pip(subject, "uninstall",
                               {owners.empty() ? subject.framework.model->name : owners.front().name})});
    }
}

void report_without_cuda(const FrameworkSubject& subject, Findings& findings) {
    const Installation& it = subject.installed();
    Finding& finding =
        findings.error("cpu-only-build", Effect::gpu_unused,
                       {it.build == Build::cpu ? "cpu-only-build.summary" : "cpu-only-build.other_vendor",
                        {{"framework", subject.framework.title()}}});
    finding.because({"cpu-only-build.source", {{"file", it.build_source}}});
    if (!it.conda.empty()) {
        finding.because({"cpu-only-build.conda",
                         {{"package", it.conda.front().name}, {"build", it.conda.front().build}}});
    }
    const auto has_cuda = [](const Installation& other) { return other.build == Build::cuda; };
    if (const Installation* hidden = first_where(subject.framework.shadowed, has_cuda)) {
        explain_shadow(subject, *hidden, finding);
        return;
    }
    finding.fix(plan::cuda_build(subject));
    if (finding.fixes.empty()) finding.because("fix.no_known_build");
}

}  // namespace

void build_kind(const FrameworkSubject& subject, Findings& findings) {
    const Installation& it = subject.installed();
    if (it.build == Build::unknown) {
        findings.undetermined({"undetermined.build", {{"folder", it.folder}, {"file", it.build_source}}});
    } else if (it.build != Build::cuda) {
        if (!findings.has_error_in(Area::build)) report_without_cuda(subject, findings);
        return;
    }
    if (subject.framework.shadowed.empty()) return;
    explain_shadow(subject, subject.framework.shadowed.front(),
                   findings.note("package-shadowed",
                                 {"package-shadowed.summary",
                                  {{"framework", subject.framework.title()}, {"folder", it.folder}}}));
}

}  // namespace whygpu::checks
