#include "commands/verify/verification.hpp"

#include <algorithm>
#include <array>

#include "base/util/lists.hpp"
#include "commands/verify/failed_import.hpp"
#include "diagnose/checks/wording.hpp"
#include "diagnose/fixes/shell_commands.hpp"
#include "system/snapshot/driver_codes.hpp"

namespace whygpu {
namespace {

using Status = TestRun::Status;
using Task = TestRun::Task;

const TestRun* first_failure(const std::vector<TestRun>& tests) {
    return find_if(tests, &TestRun::is_failure);
}

bool mentions(const TestRun& test, std::initializer_list<const char*> signatures) {
    const std::string detail = to_lower(test.detail);
    return std::ranges::any_of(signatures, [&](const char* sign) { return has_text(detail, sign); });
}

Message outcome_of(const TestRun& test, const Hardware& hardware) {
    const Message::Value work("work", describe(test, hardware));
    const Message::Value detail("detail", test.detail);
    switch (test.status) {
        case Status::wrong: return {"proof.wrong", {work, detail}};
        case Status::timed_out: return {"proof.timed_out", {work}};
        case Status::crashed: return {"proof.crashed", {work, detail}};
        default: break;
    }
    return test.task == Task::listing ? Message("proof.lists_none", {detail})
                                      : Message("proof.failed", {work, detail});
}

Finding& finding_for(const TestRun& test, const EnvContext& context, Findings& findings) {
    const auto once = [&](FindingId id, const char* summary) -> Finding& {
        Finding* known = findings.find(id);
        if (known == nullptr) return findings.error(id, Effect::work_fails, summary);
        known->severity = Severity::error;
        return *known;
    };
    if (test.code == cuda_code::out_of_memory ||
        mentions(test, {"out of memory", "out_of_memory", "alloc_failed"}))
        return once("out-of-memory", "out-of-memory.summary").fix("device-busy.look", {"nvidia-smi"});
    if (test.code == cuda_code::device_unavailable || mentions(test, {"busy or unavailable"}))
        return once("device-busy", "device-busy.unavailable").fix("device-busy.look", {"nvidia-smi"});

    Finding& finding = test.task == Task::kernel ? once("kernel-failed", "kernel-failed.summary")
                                                 : once("framework-failed", "framework-failed.summary");
    if (test.status == Status::timed_out)
        finding.fix("proof.wait", {command::whygpu(context, {"verify", "--deadline", "1800"})});
    if (test.task == Task::kernel)
        return finding.fix_as_root("driver-error.fix", {"sudo dmesg | grep -E 'NVRM|Xid'"});
    if (test.task == Task::import)
        finding.fix("framework-failed.dependencies",
                    {command::line({context.launch.python, "-m", "pip", "check"})});
    return finding.fix("fix.ask", {command::whygpu(context, {"snapshot", "--redact", "-o", "whygpu.json"})});
}

/// An extension's fault does not show in the framework's own work.
bool predicts_failure(const Findings& findings) {
    return std::ranges::any_of(findings.all(), [](const Finding& it) {
        return it.severity == Severity::error && it.extension.empty();
    });
}

/// A fault of the machine fails an import only where the driver's library is linked.
bool explains_failed_import(const WorkloadResult& predicted, const TestRun& import) {
    return predicted.fails_with_another ||
           std::ranges::any_of(predicted.findings.all(),
                               [&](const Finding& it) {
                                   return it.severity == Severity::error && it.extension.empty() &&
                                          (!it.id.is_about_machine() || it.effect == Effect::import_fails);
                               }) ||
           (predicted.verdict() == Verdict::not_ready && has_text(import.detail, "libcuda.so"));
}

}  // namespace

Message describe(const TestRun& test, const Hardware& hardware) {
    const std::vector<Gpu> gpus = hardware.visible();
    const std::size_t index = test.gpu.value_or(0);
    // A framework that passes over some GPUs numbers the rest anew, so only the driver's numbers have names.
    const Message::Value gpu("gpu", test.task == Task::kernel && index < gpus.size()
                                        ? checks::label_of(gpus[index])
                                        : Message("gpu.numbered", {{"index", index}}));
    switch (test.task) {
        case Task::kernel: return {"proof.kernel", {gpu}};
        case Task::import: return "proof.import";
        case Task::listing: return "proof.listing";
        case Task::product: return {"proof.product", {gpu}};
        case Task::convolution: break;
    }
    return {"proof.convolution", {gpu}};
}

bool Verification::is_optional() const {
    const auto& package = predicted->package;
    return package && !package->is_wanted && predicted->verdict() != Verdict::not_ready;
}

Verdict Verification::verdict() const {
    if (is_optional() && first_failure(kernels) == nullptr && first_failure(framework) != nullptr)
        return Verdict::unknown;
    if (first_failure(kernels) != nullptr || first_failure(framework) != nullptr) return Verdict::not_ready;
    const auto has_passed = [](const TestRun& it) {
        return it.task == Task::convolution && it.status == Status::passed;
    };
    if (std::ranges::any_of(framework, has_passed)) return Verdict::ready;
    // An import does not show that a package's kernels run, so it only confirms what `check` found.
    if (predicted->is_other_package()) {
        const bool has_run = !kernels.empty() && contains(framework, Status::passed, &TestRun::status);
        return has_run ? predicted->verdict() : std::max(predicted->verdict(), Verdict::unknown);
    }
    return predicted->findings.verdict() == Verdict::not_ready ? Verdict::not_ready : Verdict::unknown;
}

Messages Verification::differences() const {
    if (predicted->is_other_package()) {
        const bool was_to_fail = contains(predicted->findings.all(), Effect::import_fails, &Finding::effect);
        if (contains(framework, Status::passed, &TestRun::status) && was_to_fail) return {"proof.imports"};
        if (first_failure(framework) != nullptr && predicted->verdict() == Verdict::ready)
            return {"proof.does_not_import"};
        return {};
    }
    const std::vector<Finding>& expected = predicted->findings.all();
    const TestRun* failure =
        first_failure(kernels) != nullptr ? first_failure(kernels) : first_failure(framework);
    const bool was_ready = !predicts_failure(predicted->findings);
    const bool import_was_to_fail = contains(expected, Effect::import_fails, &Finding::effect);
    const auto* import = find_if(framework, [](const TestRun& it) { return it.task == Task::import; });
    const auto* listing = find_if(framework, [](const TestRun& it) { return it.task == Task::listing; });

    Messages differences;
    const bool was_warned = failure != nullptr && failure->code == cuda_code::device_unavailable &&
                            contains(expected, FindingId("device-busy"), &Finding::id);
    const bool is_too_early = failure != nullptr && failure == listing && !import_was_to_fail &&
                              !contains(expected, Effect::gpu_unused, &Finding::effect);
    if (failure != nullptr && (was_ready || is_too_early) && !was_warned) {
        differences.push_back({"proof.unforeseen", {{"work", describe(*failure, predicted->hardware)}}});
    } else if (verdict() == Verdict::ready && !was_ready) {
        differences.push_back({"proof.false_alarm", {{"summary", expected.front().summary}}});
    } else if (import != nullptr && import->status != Status::skipped &&
               import->is_failure() != import_was_to_fail) {
        differences.emplace_back(import_was_to_fail ? "proof.imports" : "proof.does_not_import");
    }
    const std::size_t visible = predicted->hardware.visible().size();
    const auto listed =
        listing != nullptr && !listing->is_failure() ? parse_number<std::size_t>(listing->detail) : visible;
    if (listed && listed != visible && predicted->hardware.driver_works() &&
        !contains(expected, true, &Finding::is_alarm))
        differences.push_back({"proof.other_count", {{"count", *listed}, {"visible", visible}}});
    return differences;
}

Findings Verification::findings(FileView& files) const {
    Findings all = predicted->findings;
    const bool was_predicted = predicts_failure(all) ||
                               (predicted->is_other_package() && predicted->inherited == Verdict::not_ready);
    // Passing tests override predicted errors and unknowns.
    if (verdict() == Verdict::ready)
        all.keep_if(
            [](const Finding& it) { return it.severity == Severity::warning || !it.extension.empty(); });
    all.keep_if([](const Finding& it) { return it.is_alarm() || it.effect == Effect::unknown; });

    const EnvContext context = predicted->context(files);
    const bool blames_machine = all.has_error_in(Area::gpu) || all.has_error_in(Area::driver);
    for (const TestRun& test : kernels) {
        if (test.is_failure() && !blames_machine && !shares_kernels)
            finding_for(test, context, all).because(outcome_of(test, predicted->hardware));
    }
    const auto& package = predicted->package;
    for (const TestRun& test : framework) {
        if (test.is_failure() && package && !predicted->framework) {
            if (!explains_failed_import(*predicted, test))
                report_failed_import(test, *package, !is_optional(), context, all);
        } else if (test.is_failure() && test.task == Task::import) {
            if (!explains_failed_import(*predicted, test))
                finding_for(test, context, all).because(outcome_of(test, predicted->hardware));
        } else if (test.is_failure() && !was_predicted && first_failure(kernels) == nullptr) {
            finding_for(test, context, all).because(outcome_of(test, predicted->hardware));
        }
        if (test.status != Status::skipped || shares_kernels) continue;
        if (test.task == Task::import) {
            all.undetermined({"proof.not_run", {{"reason", test.detail}}})
                .fix("proof.run_there", {"whygpu verify"});
        } else if (!was_predicted) {
            all.undetermined("proof.needs_model")
                .fix("harmless-notice.see", {command::whygpu(context, {"libs"})});
        }
    }
    Findings sorted;
    sorted.merge(all);
    return sorted;
}

}  // namespace whygpu
