#include <algorithm>

#include "checks/blame.hpp"
#include "checks/checks.hpp"
#include "checks/wording.hpp"
#include "plan/commands.hpp"
#include "plan/managers.hpp"
#include "plan/supply.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu::checks {
namespace {

using Kind = LoadFailure::Kind;

bool is_unloadable(const FrameworkSubject& subject, const LoadFailure& failure) {
    if (concerns_driver(failure) || culprit_of(subject, failure) != nullptr ||
        is_cxx_runtime_failure(failure))
        return false;
    return failure.kind == Kind::bad_file || failure.kind == Kind::symbol_missing ||
           failure.kind == Kind::version_missing;
}

/// A library from LD_LIBRARY_PATH that stands in for one which the environment has itself.
std::optional<std::string> intruding_folder(const FrameworkSubject& subject, const LoadFailure& failure) {
    for (const std::string& folder : subject.launch.folders_in("LD_LIBRARY_PATH")) {
        const bool is_own =
            path::is_within(subject.files.real(folder), subject.files.real(subject.python().prefix));
        if (!is_own && subject.files.real(folder) == subject.files.real(path::parent(failure.path)))
            return folder;
    }
    return std::nullopt;
}

}  // namespace

void library_loading(const FrameworkSubject& subject, Findings& findings) {
    std::vector<Problem> problems = subject.loads.problems;
    std::erase_if(problems, [&](const Problem& it) { return !is_unloadable(subject, it.failure); });
    if (problems.empty()) return;

    const Strings names = collect(problems, [](const Problem& it) { return it.failure.name; });
    const Stage stage = std::ranges::min(problems, {}, &Problem::stage).stage;
    Finding& finding = findings.error("library-unloadable", effect_of(stage),
                                      {"library-unloadable.summary", {{"libraries", names}}});
    finding.libraries = names;
    for (const auto& [failure, when] : problems) {
        if (failure.kind == Kind::symbol_missing) {
            const Strings symbols = collect(failure.symbols, &UndefinedSymbol::name);
            finding.because(
                {"defect.symbols", {{"path", subject.files.tidy(failure.path)}, {"symbols", symbols}}});

        } else if (failure.kind == Kind::version_missing) {
            finding.because({"defect.versions",
                             {{"path", subject.files.tidy(failure.path)},
                              {"versions", failure.versions},
                              {"asker", path::name(failure.needed_by)}}});
        } else {
            finding.because(defect_of(subject.files, failure)).because("library-unloadable.ends_search");
        }
    }
    finding.so(symptom_of(subject, stage));

    const LoadFailure& first = problems.front().failure;
    const std::string symbol = first.symbols.empty() ? "" : first.symbols.front().name;
    const bool wants_openmp = symbol.starts_with("GOMP_") || symbol.starts_with("omp_");
    if (wants_openmp) finding.because("library-unloadable.openmp");

    const Finding* renamed = findings.find("library-wrong-version");
    const auto intruder =
        library_kind(first.name) == nullptr ? intruding_folder(subject, first) : std::nullopt;
    if (renamed != nullptr && contains(renamed->libraries, first.name)) {
        finding.fix(renamed->fixes);
    } else if (wants_openmp) {
        finding.fix("library-unloadable.preload", {command::prepend_to_path("LD_PRELOAD", {"libgomp.so.1"})});
    } else if (symbol.starts_with("iJIT_")) {
        const Step install = command::conda(subject, "install", subject.python().base_prefix, {"mkl<2024.1"});
        finding.because("library-unloadable.mkl")
            .fix({command::for_owner(subject, {"library-unloadable.older_mkl", {install}})});
    } else if (intruder) {
        finding.fix({plan::drop_folder(subject, *intruder)});
    } else if (first.kind == Kind::bad_file || library_kind(first.name) != nullptr) {
        finding.fix(plan::supply_libraries(subject, names));
    }
    if (finding.fixes.empty()) finding.fix({command::reinstall_framework(subject)});
}

}  // namespace whygpu::checks
