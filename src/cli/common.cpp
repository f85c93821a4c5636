#include "cli/common.hpp"

#include "os/terminal.hpp"
#include "report/catalogue.hpp"
#include "report/check_text.hpp"
#include "report/json.hpp"

namespace whygpu::cli {

Result<std::unique_ptr<Session>> open_target(const Target& target, const ProbeOptions& options) {
    auto session = Session::open(target, options);
    if (!session || !(target.python || target.environment || target.pid)) return session;
    const auto environment =
        read_environment((*session)->machine().files(), (*session)->snapshot().launches.front());
    if (!environment) return failure(render(environment.error()));
    return session;
}

Style style_for(const Options& options) {
    return {os::terminal_wants_colour(), os::terminal_columns(), options.verbose};
}

Exit exit_for(const Findings& findings) {
    return findings.verdict() == Verdict::not_ready ? Exit::error_found : Exit::no_error;
}

Outcome report(const Diagnosis& diagnosis, const Messages& remarks, const Options& options) {
    return {
        options.json ? check_json(diagnosis, remarks) : check_text(diagnosis, remarks, style_for(options)),
        exit_for(diagnosis.findings)};
}

}  // namespace whygpu::cli
