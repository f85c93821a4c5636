#include "commands/check/redaction_io.hpp"

#include <random>

#include "base/output/catalogue.hpp"
#include "base/util/lists.hpp"
#include "commands/check/check_markdown.hpp"
#include "commands/common/common.hpp"
#include "diagnose/fix_simulator.hpp"
#include "diagnose/probe/host.hpp"
#include "system/redaction/redacted_machine.hpp"
#include "system/snapshot/codec.hpp"

namespace whygpu::cli {
namespace {

Redactor redactor_for(const Machine& machine) {
    std::random_device random;
    const std::uint64_t salt = (std::uint64_t{random()} << 32U) | random();
    return {machine.snapshot().launches.front().variable_or_empty("HOME"), local_names(), salt};
}

/// A summary of the diagnosis that contains no user, host or path names.
Strings fingerprint_of(const Diagnosis& diagnosis) {
    Strings fingerprint;
    const auto add_number = [&](auto value) {
        fingerprint.push_back(std::to_string(static_cast<int>(value)));
    };
    for (const WorkloadResult& it : diagnosis.cases) {
        if (it.environment) add_number(it.environment->kind);
        add_number(it.verdict());
        for (const Library& library : it.loads.libraries) {
            add_number(library.status);
            fingerprint.push_back(library.identity.version.value_or(Version{}).text);
        }
        append(fingerprint, transform(it.hardware.gpus, &Gpu::name));
    }
    for (const Finding& finding : diagnosis.findings.all()) {
        fingerprint.push_back(finding.summary.key);
        add_number(finding.severity);
        append(fingerprint, transform(finding.evidence, &Message::key));
        for (const Fix& fix : finding.fixes) {
            fingerprint.push_back(fix.summary.key);
            add_number(fix.steps.size());
            if (fix.basis) add_number(*fix.basis);
        }
    }
    return fingerprint;
}

/// Redaction takes priority over an accurate diagnosis, so warn if it changed the result.
std::string warning_if_changed(const Diagnosis& original, const Diagnosis& redacted) {
    return fingerprint_of(original) == fingerprint_of(redacted) ? "" : render("markdown.changed");
}

CheckOptions redacted_options(CheckOptions check_options, Redactor& redactor) {
    for (std::size_t i = 1; i < check_options.arguments.size(); ++i) {
        if (check_options.arguments[i - 1] == "--machine" || check_options.arguments[i - 1] == "--package")
            check_options.arguments[i] = redactor.redact(check_options.arguments[i]);
    }
    if (check_options.package) check_options.package = redactor.redact(*check_options.package);
    if (check_options.other_machine) {
        for (Gpu& gpu : check_options.other_machine->gpus) gpu.uuid = redactor.redact(gpu.uuid);
    }
    return check_options;
}

}  // namespace

Outcome redacted_report(Machine& machine, const CheckOptions& check_options, const Diagnosis& original,
                        const Messages& remarks) {
    Redactor redactor = redactor_for(machine);
    Diagnosis diagnosis;
    const Snapshot facts = analyse_redacted(machine, redactor, [&](Machine& redacted) {
        const CheckOptions asked = redacted_options(check_options, redactor);
        diagnosis = diagnose(redacted, asked);
        simulate_fixes(redacted, asked, diagnosis);
    });
    return {check_markdown(diagnosis, remarks, facts), exit_for(original.findings),
            warning_if_changed(original, diagnosis)};
}

Outcome redacted_snapshot(Machine& machine, const std::function<void(Machine&)>& run_queries) {
    const CheckOptions everything{{.profiling = true, .compiling = true}};
    Redactor redactor = redactor_for(machine);
    Diagnosis diagnosis;
    const Snapshot facts = analyse_redacted(machine, redactor, [&](Machine& redacted) {
        diagnosis = diagnose(redacted, everything);
        run_queries(redacted);
    });
    return {encode_snapshot(facts), Exit::no_error,
            warning_if_changed(diagnose(machine, everything), diagnosis)};
}

}  // namespace whygpu::cli
