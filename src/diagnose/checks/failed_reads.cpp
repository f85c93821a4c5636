#include "diagnose/checks/failed_reads.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/fixes/shell_commands.hpp"
#include "system/snapshot/failed_read.hpp"

namespace whygpu::checks {
namespace {

constexpr const char* failed_read_key = "failed_read.summary";

}  // namespace

Strings relevant_failed_reads(const CheckContext& context, const Strings& failed_reads) {
    if (failed_reads.empty()) return {};
    Strings relevant_paths{"/dev", "/proc", "/sys", "/etc", "/lib/modules", "/usr/lib/modules"};
    if (const Environment* environment = context.environment) {
        relevant_paths.push_back(environment->prefix);
        append(relevant_paths, environment->search_path);
    }
    for (const Library& library : context.loads.libraries) {
        if (!library.path.empty()) relevant_paths.push_back(library.path);
    }
    append(relevant_paths,
           transform(relevant_paths, [&](const std::string& it) { return context.files.real(it); }));
    return filter(failed_reads, [&](const std::string& reason) {
        const std::string file = path_of_failed_read(reason);
        return std::ranges::any_of(relevant_paths,
                                   [&](const std::string& it) { return path::is_within(file, it); });
    });
}

void report_failed_reads(const CheckContext& context, const Strings& reasons, Findings& findings) {
    constexpr std::size_t max_shown = 5;
    Finding& finding = findings.undetermined({failed_read_key, {{"reason", reasons.front()}}});
    for (std::size_t i = 1; i < std::min(reasons.size(), max_shown); ++i)
        finding.because({"failed_read.also", {{"reason", reasons[i]}}});
    finding.fix("failed_read.again", {command::whygpu(context, {"check"})});
}

void report_unknown_libraries(const CheckContext& context, Findings& findings) {
    for (const Problem& problem : context.loads.problems) {
        if (problem.failure.kind != LoadFailure::Kind::unknown) continue;
        findings.undetermined({"undetermined.library",
                               {{"library", problem.failure.name}, {"reason", problem.failure.reason}}});
    }
}

bool has_failed_read(const Findings& findings) {
    return contains(findings.all(), failed_read_key, [](const Finding& it) { return it.summary.key; });
}

}  // namespace whygpu::checks
