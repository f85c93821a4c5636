#include "diagnose/checks/dependencies.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/checks/blame.hpp"
#include "diagnose/fixes/python_packages.hpp"
#include "diagnose/fixes/shell_commands.hpp"
#include "python/frameworks/modules.hpp"

namespace whygpu::checks {
namespace {

using FaultKind = ImportFault::Kind;

Message damage_of(const WorkloadContext& context, const std::string& file) {
    FileView& files = context.files;
    if (is_for_another_python(*context.environment, file))
        return {"dependency.other_python",
                {{"path", file}, {"version", context.environment->version.series().text}}};
    if (!files.exists(file)) return {"dependency.gone", {{"path", file}}};
    if (files.elf(file).or_empty().defect == ElfSummary::Defect::none)
        return {"dependency.replaced", {{"path", file}}};
    return defect_of(files, {.kind = LoadFailure::Kind::bad_file, .path = file});
}

Finding describe_damage(const WorkloadContext& context, const ImportFault& fault, Severity severity) {
    constexpr std::size_t most_shown = 3;
    Finding finding{"library-unloadable",
                    severity,
                    Effect::none,
                    {"dependency.damaged", {{"package", fault.asker->title()}}}};
    for (std::size_t i = 0; i < std::min(fault.files.size(), most_shown); ++i) {
        finding.because(damage_of(context, fault.files[i]));
        finding.libraries.push_back(path::name(fault.files[i]));
    }
    return finding.fix({plan::reinstall_package(context, *fault.asker)});
}

Finding describe_namesake(const WorkloadContext& context, const ImportFault& fault, Severity severity) {
    const std::string& file = fault.files.front();
    Finding finding{"package-shadowed",
                    severity,
                    Effect::none,
                    {"package-shadowed.script", {{"path", file}, {"framework", fault.asker->title()}}}};
    return finding.fix("package-shadowed.rename", {command::rename_out_of_the_way(context.files, file)});
}

Finding describe_requirement(const WorkloadContext& context, const PackageInventory& inventory,
                             const std::vector<const ImportFault*>& faults, Severity severity) {
    const ImportFault& fault = *faults.front();
    const PythonPackage* installed = inventory.named(fault.culprit);
    const Message::Value asker("asker", fault.asker->title());
    Finding finding =
        installed == nullptr
            ? Finding{"dependency-missing",
                      severity,
                      Effect::none,
                      {"dependency.missing", {asker, {"name", fault.culprit}}}}
            : Finding{"dependency-mismatch",
                      severity,
                      Effect::none,
                      {severity == Severity::note ? "dependency.exceeded" : "dependency.mismatch",
                       {asker, {"package", installed->title()}}}};
    for (const ImportFault* it : faults) {
        if (it->files.empty() && !it->is_undeclared && (it == &fault || !it->victims.empty()))
            finding.because({"dependency.needs",
                             {{"asker", it->asker->title()}, {"requirement", it->culprit + it->versions}}});
    }
    // Installing it again would not change which copy is imported.
    if (const auto leave =
            installed != nullptr ? command::drop_from_pythonpath(context, installed->site) : std::nullopt)
        return finding.because({"dependency.on_pythonpath", {{"folder", installed->site}}})
            .fix("shadow.no_pythonpath", {*leave});
    return finding.fix({plan::install_package(context, inventory, fault.culprit,
                                              transform(faults, &ImportFault::versions))});
}

/// "vllm > vllm.config > ... > yaml"
std::string shortened(Strings chain) {
    constexpr std::size_t most = 5;
    if (chain.size() > most) {
        chain.erase(chain.begin() + 2, chain.end() - 2);
        chain.insert(chain.begin() + 2, "...");
    }
    return join(chain, " > ");
}

}  // namespace

std::optional<Severity> severity_of(const ImportFault& fault, bool asker_uses_gpu) {
    if (!fault.victims.empty()) return Severity::error;
    if (!fault.feature.empty() || fault.breaks_asker) return Severity::warning;
    // People delete the libraries that they do not need, to make an image smaller.
    if (fault.kind == FaultKind::damaged) return fault.only_lacks_files ? Severity::note : Severity::warning;
    if (fault.kind == FaultKind::numpy_abi) return Severity::warning;
    return asker_uses_gpu || fault.kind == FaultKind::missing ? std::optional(Severity::note) : std::nullopt;
}

void report_dependency(const WorkloadContext& context, const PackageInventory& inventory,
                       const std::vector<const ImportFault*>& faults, Severity severity, Findings& findings) {
    const ImportFault& fault = *faults.front();
    Finding finding = [&] {
        if (fault.kind == FaultKind::damaged) return describe_damage(context, fault, severity);
        if (fault.kind == FaultKind::shadowed) return describe_namesake(context, fault, severity);
        return describe_requirement(context, inventory, faults, severity);
    }();
    finding.packages = {fault.culprit};
    add_once(finding.packages, fault.asker->name);
    append(finding.evidence, fault.evidence);
    if (fault.chain.size() > 1) finding.because({"dependency.chain", {{"chain", shortened(fault.chain)}}});
    if (!fault.victims.empty() && fault.chain.empty()) {
        finding.effect = Effect::work_fails;
        finding.so("package.on_cpu");
    } else if (!fault.victims.empty()) {
        finding.effect = Effect::import_fails;
        finding.so({"symptom.import", {{"module", fault.chain.front()}}});
        Strings others;
        for (const ImportFault* it : faults) {
            for (const GpuPackage* victim : it->victims) {
                if (victim != fault.victims.front()) add_once(others, victim->package->name);
            }
        }
        if (!others.empty()) finding.so({"dependency.others_fail", {{"packages", others}}});
    } else if (!fault.feature.empty()) {
        finding.so({"dependency.feature_fails", {{"feature", fault.feature}}});
    } else if (fault.breaks_asker) {
        finding.so({"dependency.asker_fails", {{"name", fault.asker->name}}});
    } else {
        finding.so(severity == Severity::note ? "dependency.no_evidence" : "dependency.parts_fail");
    }
    findings.all().push_back(std::move(finding));
}

}  // namespace whygpu::checks
