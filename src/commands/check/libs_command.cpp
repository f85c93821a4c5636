#include <algorithm>
#include <set>

#include "base/output/catalogue.hpp"
#include "commands/check/check_json.hpp"
#include "commands/check/libs_text.hpp"
#include "commands/common/common.hpp"

namespace whygpu::cli {
namespace {

struct LibsOptions : CommonOptions {
    std::optional<std::string> library;
};

/// Keeps the libraries whose names contain the text, and the findings about them.
bool narrow(Diagnosis& diagnosis, const std::string& text) {
    const auto matches = [wanted = to_lower(text)](const std::string& name) {
        return has_text(to_lower(name), wanted);
    };
    bool any = false;
    std::set<std::string> listed;
    for (WorkloadResult& it : diagnosis.cases) {
        // Most of a package's libraries are its framework's.
        std::erase_if(it.loads.libraries, [&](const Library& library) {
            const bool is_new =
                listed.insert(it.launch.python + " " + library.name + " " + library.path).second;
            return !matches(library.name) || (!is_new && it.is_other_package());
        });
        any |= !it.loads.libraries.empty();
    }
    diagnosis.findings.keep_if(
        [&](const Finding& finding) { return std::ranges::any_of(finding.libraries, matches); });
    return any;
}

Result<Outcome> run_libs(const LibsOptions& options) {
    // Library resolution does not depend on the driver's answers.
    ProbeOptions probe = options.probe;
    probe.no_driver_calls = true;
    const auto session = open_target(options.target, probe);
    if (!session) return failure(session.error());

    const std::string name = options.library.value_or("");
    const bool wants_profiler = has_text(to_lower(name), "cupti");
    Diagnosis diagnosis = diagnose((*session)->machine(),
                                   {.extras = {.profiling = wants_profiler}, .package = options.package});
    if (!narrow(diagnosis, name)) return user_error({"libs.none", {{"name", name}}});
    const bool detailed = !name.empty() || options.verbose;
    return Outcome{options.json ? libs_json(diagnosis) : libs_text(diagnosis, detailed, style_for(options)),
                   exit_for(diagnosis.findings)};
}

}  // namespace

Command libs_command() {
    Command command("libs");
    LibsOptions& options = command.runs(run_libs);
    command.text("NAME", "TEXT", options.library);
    add_output(command, options);
    add_package(command, options);
    add_target(command, options);

    return command;
}

}  // namespace whygpu::cli
