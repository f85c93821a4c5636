#include "base/output/catalogue.hpp"
#include "base/tables/embedded.hpp"
#include "base/util/lists.hpp"
#include "commands/common/check_options.hpp"
#include "commands/common/common.hpp"
#include "commands/verify/verify_report.hpp"
#include "diagnose/fix_simulator.hpp"
#include "diagnose/probe/live_python.hpp"

namespace whygpu::cli {
namespace {

struct VerifyOptions : CommonOptions {
    int deadline_seconds = 180;
};

std::vector<TestRun> try_kernels(const LiveDriver::Settings& machine, const Hardware& hardware,
                                 std::chrono::seconds limit) {
    std::vector<TestRun> tests;
    for (const auto& report :
         LiveDriver(machine).run_kernels(hardware.answer.question, hardware.visible().size(), limit))
        tests.push_back(kernel_test(tests.size(), report));
    return tests;
}

std::vector<TestRun> try_workload(const LiveDriver::Settings& machine, const WorkloadResult& it,
                                  std::chrono::seconds limit) {
    if (!it.package || !it.environment || it.package->imports.empty()) return {};
    if (machine.root.empty())
        tell({"proof.trying",
              {{"framework", it.framework ? it.framework->title() : it.package->title()},
               {"seconds", limit.count()}}});
    Strings arguments{"-c", std::string(embedded_file("verify.py"))};
    if (!it.framework) arguments.emplace_back("import");
    append(arguments, it.package->imports);
    const auto ran = run_python(machine, it.launch, *it.environment, arguments, os::deadline_in(limit));
    if (!ran) return {{TestRun::Task::import, {}, TestRun::Status::skipped, ran.error()}};
    const bool timed_out = ran->end == os::SubprocessResult::End::timed_out;
    return framework_tests(ran->output, timed_out ? TestRun::Status::timed_out : TestRun::Status::crashed,
                           ran->ending);
}

Result<Outcome> run_verify(const VerifyOptions& options) {
    if (options.probe.no_driver_calls) return user_error("verify_error.needs_driver");
    const auto session = open_target(options.target, options.probe);
    if (!session) return failure(session.error());
    const auto& live = (*session)->live();
    if (!live) return user_error("verify_error.snapshot");

    const auto check_options = check_options_for(options);
    if (!check_options) return failure(check_options.error());

    Machine& machine = (*session)->machine();
    Diagnosis prediction = diagnose(machine, *check_options);
    simulate_fixes(machine, *check_options, prediction);
    const std::chrono::seconds limit(options.deadline_seconds);
    std::vector<Verification> verifications;
    Findings findings;
    for (const WorkloadResult& it : prediction.cases) {
        const Verification* same_driver = find_if(verifications, [&](const Verification& other) {
            return other.predicted->hardware.answer.question == it.hardware.answer.question;
        });
        Verification verification{
            &it, same_driver != nullptr ? same_driver->kernels : try_kernels(*live, it.hardware, limit),
            try_workload(*live, it, limit)};
        verification.shares_kernels = same_driver != nullptr && it.is_other_package();
        findings.merge(verification.findings(machine.files()));
        verifications.push_back(std::move(verification));
    }
    return Outcome{options.json ? verify_json(verifications, findings)
                                : verify_text(verifications, findings, style_for(options)),
                   exit_for(findings)};
}

}  // namespace

Command verify_command() {
    Command command("verify");
    VerifyOptions& options = command.runs(run_verify);
    command.number("--deadline", "SECONDS", seconds_in_a_day, options.deadline_seconds);
    add_output(command, options);
    add_package(command, options);
    add_target(command, options);

    return command;
}

}  // namespace whygpu::cli
