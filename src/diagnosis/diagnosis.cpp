#include "diagnosis/diagnosis.hpp"

#include <algorithm>

#include "frameworks/replay.hpp"
#include "util/lists.hpp"

namespace whygpu {
namespace {

LoadReport load(Machine& machine, const Case& it, const Inquiry& inquiry) {
    FileView& files = machine.files();
    // With no Python, any program shows where the loader finds the driver.
    const std::string program = it.environment ? it.environment->python : "/bin/sh";
    if (const auto& elf = files.elf(program); !elf.present() || elf->defect != ElfSummary::Defect::none)
        return {};

    Replay replay(
        files, machine.host(), it.launch, program,
        {.assume_driver = inquiry.other_machine.has_value(), .profiling = inquiry.extras.profiling});
    if (it.environment && it.framework) {
        // Importing any framework imports zlib, and the libz that this brings in is the one that cuDNN gets.
        for (const std::string& zlib : files.expand(it.environment->stdlib, "lib-dynload/zlib.*so")) {
            replay.open(zlib, Process::program, Stage::optional);
        }
        it.framework->model->load(replay, *it.environment, it.framework->installed);
    }
    return std::move(replay).finish();
}

void observe(Machine& machine, Case& it, const Inquiry& inquiry) {
    it.loads = load(machine, it, inquiry);
    it.architectures = machine.files().gpu_code(it.loads.kernels, CodeScan::typical).or_empty();
    it.hardware = inquiry.other_machine ? hardware_as_described(*inquiry.other_machine)
                                        : survey_hardware(machine, it.launch, it.loads);
}

Case examine(Machine& machine, Case it, const std::optional<Message>& python_unknown,
             const Inquiry& inquiry) {
    FileView& files = machine.files();
    observe(machine, it, inquiry);
    const Setting setting = it.setting(files);
    ToolkitFinder toolkits(files, it.launch, setting.environment);
    const Subject subject{setting, machine.host(), it.loads, it.hardware, toolkits};
    it.findings = it.framework ? checks::run(FrameworkSubject{subject, *it.framework}, inquiry.extras)
                               : checks::run(subject, python_unknown, inquiry.extras);
    return it;
}

/// What a launch's Python has installed.
struct Contents {
    const Launch* launch;
    std::optional<Environment> environment;
    std::vector<Framework> frameworks;
    std::optional<Message> unknown;
};

Contents contents_of(FileView& files, const Launch& launch) {
    auto environment = read_environment(files, launch);
    if (!environment)
        return {&launch, {}, {}, Message("undetermined.python", {{"problem", environment.error()}})};

    const std::size_t gaps_before = files.gaps().size();
    Contents contents{&launch, *environment, find_frameworks(files, launch, *environment)};
    if (contents.frameworks.empty() && files.gaps().size() > gaps_before) {
        contents.unknown = Message("undetermined.search_path", {{"reason", files.gaps().back()}});
    }
    return contents;
}

}  // namespace

Diagnosis diagnose(Machine& machine, const Inquiry& inquiry) {
    const auto all = collect(machine.snapshot().launches,
                             [&](const Launch& it) { return contents_of(machine.files(), it); });
    const bool any_framework =
        std::ranges::any_of(all, [](const Contents& it) { return !it.frameworks.empty(); });

    Diagnosis diagnosis;
    for (const Contents& it : all) {
        for (const Framework& framework : it.frameworks) {
            diagnosis.cases.push_back(examine(machine, {*it.launch, it.environment, framework}, {}, inquiry));
        }
        if (!it.frameworks.empty()) continue;
        if (any_framework || !diagnosis.cases.empty()) {
            diagnosis.without_frameworks.push_back(it.environment ? it.environment->prefix
                                                                  : it.launch->python);
        } else {
            diagnosis.cases.push_back(examine(machine, {*it.launch, it.environment}, it.unknown, inquiry));
        }
    }
    for (const Case& it : diagnosis.cases) diagnosis.findings.merge(it.findings);
    return diagnosis;
}

Case survey(Machine& machine, const Inquiry& inquiry) {
    Case it{machine.snapshot().launches.front()};
    if (auto environment = read_environment(machine.files(), it.launch))
        it.environment = std::move(*environment);
    observe(machine, it, inquiry);
    return it;
}

void rehearse_inquiries(Machine& machine) {
    const checks::Extras everything{.profiling = true, .compiling = true};
    for (const Case& it : diagnose(machine, {everything}).cases) {
        ToolkitFinder(machine.files(), it.launch, it.environment ? &*it.environment : nullptr).all();
    }
    diagnose(machine, {});
    // GPUs at both ends of the table fail every build, which makes the checks read all that they ever would.
    for (const CudaRelease& release : {cuda_releases().front(), cuda_releases().back()}) {
        for (const Version& capability : {release.lowest_capability, release.highest_capability}) {
            diagnose(machine,
                     {everything, DescribedMachine{{Gpu{.capability = capability}}, release.driver}});
        }
    }
}

DescribedMachine describe(Machine& machine) {
    const Diagnosis diagnosis = diagnose(machine, {});
    const auto works = [](const Case& it) { return it.hardware.driver_works(); };
    const Case* working = first_where(diagnosis.cases, works);
    const Hardware& hardware = (working != nullptr ? *working : diagnosis.cases.front()).hardware;
    return {hardware.gpus, hardware.driver, hardware.cuda_level};
}

}  // namespace whygpu
