#include "cli/common.hpp"
#include "knowledge/embedded.hpp"
#include "probe/live_python.hpp"
#include "repair/appraisal.hpp"
#include "report/json.hpp"
#include "report/proof_text.hpp"
#include "util/lists.hpp"

namespace whygpu::cli {
namespace {

std::vector<Trial> try_kernels(const LiveDriver::Settings& machine, const Hardware& hardware,
                               std::chrono::seconds limit) {
    std::vector<Trial> trials;
    for (const auto& report :
         LiveDriver(machine).run_kernels(hardware.answer.question, hardware.visible().size(), limit))
        trials.push_back(kernel_trial(trials.size(), report));
    return trials;
}

std::vector<Trial> try_framework(const LiveDriver::Settings& machine, const Case& it,
                                 std::chrono::seconds limit) {
    if (!it.framework || !it.environment) return {};
    if (machine.root.empty())
        tell({"proof.trying", {{"framework", it.framework->title()}, {"seconds", limit.count()}}});
    const auto ran = run_python(machine, it.launch, *it.environment,
                                {"-c", std::string(embedded_file("verify.py")), it.framework->model->name},
                                os::deadline_in(limit));
    if (!ran) return {{Trial::Task::import, {}, Trial::Status::skipped, ran.error()}};
    const bool timed_out = ran->end == os::Child::Outcome::End::timed_out;
    return framework_trials(ran->output, timed_out ? Trial::Status::timed_out : Trial::Status::crashed,
                            ran->ending);
}

}  // namespace

Result<Outcome> run_verify(const Options& options) {
    if (options.probe.no_driver_calls)
        return failure("verify runs work on the GPUs, so it cannot do without the driver");
    const auto session = open_target(options.target, options.probe);
    if (!session) return failure(session.error());
    const auto& live = (*session)->live();
    if (!live) return failure("nothing can be run on a snapshot; run whygpu verify on its machine");

    Machine& machine = (*session)->machine();
    Diagnosis prediction = diagnose(machine, {});
    appraise_fixes(machine, {}, prediction);
    const std::chrono::seconds limit(options.deadline_seconds);
    std::vector<Proof> proofs;
    Findings findings;
    for (const Case& it : prediction.cases) {
        const Proof* same_driver = first_where(proofs, [&](const Proof& other) {
            return other.predicted->hardware.answer.question == it.hardware.answer.question;
        });
        Proof proof{&it,
                    same_driver != nullptr ? same_driver->kernels : try_kernels(*live, it.hardware, limit),
                    try_framework(*live, it, limit)};
        findings.merge(proof.findings(machine.files()));
        proofs.push_back(std::move(proof));
    }
    return Outcome{
        options.json ? proof_json(proofs, findings) : proof_text(proofs, findings, style_for(options)),
        exit_for(findings)};
}

}  // namespace whygpu::cli
