#include <algorithm>

#include "checks/blame.hpp"
#include "checks/checks.hpp"
#include "checks/wording.hpp"
#include "plan/commands.hpp"
#include "plan/supply.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu::checks {
namespace {

Message whereabouts(const Library& library) {
    return {"library.found_version",
            {{"path", library.path},
             {"version", text_of(library.identity.version)},
             {"route", route_of(library.resolution)}}};
}

/// Parts from two installations, which happens when LD_LIBRARY_PATH outranks cuDNN's own RUNPATH.
void check_parts(const FrameworkSubject& subject, const Library& main, Findings& findings) {
    Messages complaints;
    const Library* stranger = first_where(subject.loads.libraries, [&](const Library& part) {
        return part.name.starts_with("libcudnn_") && !part.is_renamed() && part.identity.version &&
               main.identity.version && part.identity.version != main.identity.version;
    });
    Stage stage = Stage::first_use;
    for (const Problem& problem : subject.loads.problems) {
        const Library* culprit = culprit_of(subject, problem.failure);
        if (culprit == nullptr || culprit->kind->stem != "cudnn" || culprit->is_renamed() ||
            is_for_other_cuda(subject, *culprit))
            continue;
        complaints.push_back(complaint_of(problem.failure));
        stage = std::min(stage, problem.stage);
    }
    if (stranger == nullptr && complaints.empty()) return;

    Finding& finding = findings.error(
        "cudnn-version-mismatch", effect_of(stage),
        stranger != nullptr
            ? Message("cudnn-version-mismatch.mixed", {{"main", text_of(main.identity.version)},
                                                       {"part", text_of(stranger->identity.version)}})
            : Message("cudnn-version-mismatch.incomplete"));
    finding.libraries = {main.name};
    finding.because(whereabouts(main));
    finding.consequences = std::move(complaints);
    finding.so(symptom_of(subject, stage));
    if (stranger != nullptr) finding.because(whereabouts(*stranger));
    if (stranger != nullptr && stranger->resolution.via == Via::ld_library_path) {
        const std::string folder = path::parent(stranger->path);
        finding.fix({"fix.drop_folder", {{"folder", folder}}},
                    {command::drop_from_library_path(subject, folder)});
    } else {
        finding.fix(
            plan::supply_libraries(subject, {stranger != nullptr ? stranger->identity.soname : main.name}));
    }
}

}  // namespace

void cudnn_version(const FrameworkSubject& subject, Findings& findings) {
    const Library* cudnn = subject.loads.find("cudnn");
    if (cudnn == nullptr || cudnn->path.empty() || cudnn->is_renamed()) return;

    const auto& loaded = cudnn->identity.version;
    const auto& wanted = subject.installed().cudnn;
    if (!loaded || !wanted || loaded->major != wanted->major || loaded->minor >= wanted->minor) {
        check_parts(subject, *cudnn, findings);
        return;
    }
    Finding& finding = findings.error(
        "cudnn-version-mismatch", Effect::work_fails,
        {"cudnn-version-mismatch.summary",
         {{"loaded", *loaded}, {"wanted", *wanted}, {"framework", subject.framework.title()}}});
    finding.libraries = {cudnn->name};
    finding.because(whereabouts(*cudnn))
        .because("cudnn-version-mismatch.rule")
        .so("cudnn-version-mismatch.symptom");
    finding.fix(plan::supply_libraries(subject, {cudnn->name}));
}

}  // namespace whygpu::checks
