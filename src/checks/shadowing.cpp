#include "checks/checks.hpp"
#include "plan/commands.hpp"
#include "plan/managers.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu::checks {
namespace {

/// Says why the first copy wins, and puts the way to let the other through before any other fix.
void explain(const FrameworkSubject& subject, const Installation& hidden, Finding& finding) {
    const Message::Value other("hidden", hidden.folder);
    const Message::Value version("version", hidden.full_version);
    Fix fix{"shadow.remove"};
    if (subject.installed().site() == subject.python().user_site) {
        finding.because({"shadow.user_site", {other, version}});
        fix = {"shadow.no_user_site", {command::lasting({VariableEdit::Kind::set, "PYTHONNOUSERSITE", "1"})}};
    } else if (const auto leave = command::leave_pythonpath(subject)) {
        finding.because({"shadow.pythonpath", {other, version}});
        fix = {"shadow.no_pythonpath", {*leave}};
    } else {
        finding.because({"shadow.later", {other, version}});
        const auto& owners = subject.installed().owners;
        fix.steps = {command::pip(subject, "uninstall",
                                  {owners.empty() ? subject.framework.model->name : owners.front().name})};
    }
    fix.changes_version = hidden.version != subject.installed().version;
    finding.fixes.insert(finding.fixes.begin(), fix);
}

/// A script called torch.py is imported in place of PyTorch.
void check_namesakes(const FrameworkSubject& subject, Findings& findings) {
    Strings folders = subject.python().search_path;
    if (!subject.launch.pid) folders.insert(folders.begin(), subject.launch.folder);
    for (const std::string& folder : folders) {
        if (folder == subject.installed().site()) return;
        const std::string script = path::join(folder, subject.framework.model->name + std::string(".py"));
        if (!subject.files.is_file(script)) continue;
        // The current folder counts only for a program that is started in it.
        findings
            .problem(
                "package-shadowed", contains(subject.python().search_path, folder), Effect::work_fails,
                {"package-shadowed.script", {{"path", script}, {"framework", subject.framework.title()}}})
            .because({"package-shadowed.script_why", {{"module", subject.framework.model->name}}})
            .fix("package-shadowed.rename",
                 {command::line({"mv", script, path::join(folder, "my_" + path::name(script))})});
        return;
    }
}

}  // namespace

void shadowing(const FrameworkSubject& subject, Findings& findings) {
    const std::vector<Installation>& hidden = subject.framework.shadowed;
    const Installation* with_cuda =
        first_where(hidden, [](const Installation& it) { return it.build == Installation::Build::cuda; });
    Finding* fault = findings.root_cause_in({Area::build, Area::gpu_code, Area::libraries});
    if (fault != nullptr && with_cuda != nullptr) {
        explain(subject, *with_cuda, *fault);
    } else if (!hidden.empty()) {
        const Message summary("package-shadowed.summary", {{"framework", subject.framework.title()},
                                                           {"folder", subject.installed().folder}});
        explain(subject, hidden.front(), findings.note("package-shadowed", summary));
    }
    check_namesakes(subject, findings);
}

}  // namespace whygpu::checks
