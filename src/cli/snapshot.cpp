#include <random>

#include "advice/advice.hpp"
#include "cli/common.hpp"
#include "os/file.hpp"
#include "probe/host.hpp"
#include "repair/planner.hpp"
#include "snapshot/codec.hpp"
#include "snapshot/redact.hpp"

namespace whygpu::cli {
namespace {

/// Enough of a diagnosis to notice that a name which mattered was replaced.
Strings gist_of(Machine& machine) {
    Strings gist;
    for (const Case& it : diagnose(machine, {{.profiling = true, .compiling = true}}).cases) {
        gist.push_back(it.framework ? it.framework->title() : "");
        for (const Finding& finding : it.findings.all()) gist.emplace_back(finding.id.text());
        for (const Library& library : it.loads.libraries)
            gist.push_back(library.name + library.identity.soname);
        for (const Gpu& gpu : it.hardware.gpus) gist.push_back(gpu.name);
    }
    return gist;
}

/// Asks what other commands would ask, so that the snapshot can answer them too.
void rehearse(Machine& machine) {
    rehearse_inquiries(machine);
    for (const Launch& launch : machine.snapshot().launches) {
        for (const bool profiling : {false, true})
            plan_repairs(machine, launch, {{.profiling = profiling}}, {});
    }
    const Case here = survey(machine, {});
    const Setting setting = here.setting(machine.files());
    ToolkitFinder toolkits(setting.files, setting.launch, setting.environment);
    const Subject subject{setting, machine.host(), here.loads, here.hardware, toolkits};
    advise(subject, Outfitter(subject, {"whygpu"}, true), {{{"tensorflow"}}});
}

Outcome redacted(Machine& machine) {
    std::random_device random;
    const std::uint64_t salt = (std::uint64_t{random()} << 32U) | random();
    const Strings gist = gist_of(machine);
    const auto encode = [&](Redactor::Reach reach) {
        return encode_snapshot(machine.snapshot(), Redactor(machine.snapshot(), local_names(), reach, salt));
    };

    const std::string thorough = encode(Redactor::Reach::everywhere);
    if (auto copy = decode_snapshot(thorough)) {
        Machine replayed(*copy);
        if (gist_of(replayed) == gist) return {thorough};
    }
    return {
        encode(Redactor::Reach::home_folders), Exit::no_error,
        "a user or host name here is also a word that the diagnosis needs, so names were replaced only as "
        "home folders; read the file before you share it"};
}

}  // namespace

Result<Outcome> run_snapshot(const Options& options) {
    const auto session = open_target(options.target, options.probe);
    if (!session) return failure(session.error());
    Machine& machine = (*session)->machine();
    if (!options.target.snapshot) rehearse(machine);

    Outcome outcome = options.redact ? redacted(machine) : Outcome{encode_snapshot(machine.snapshot())};
    if (!options.output || *options.output == "-") return outcome;
    if (const auto written = os::write_file(*options.output, outcome.output); !written) {
        return failure("cannot write " + *options.output + ": " + written.error().message());
    }
    outcome.output.clear();
    return outcome;
}

}  // namespace whygpu::cli
