#include "commands/common/options.hpp"

#include <span>

#include "base/os/edit.hpp"
#include "python/packages/requirement.hpp"

namespace whygpu::cli {

void add_output(Command& command, CommonOptions& options) {
    command.flag("--json", options.json);
    command.flag("-v,--verbose", options.verbose);
}

void add_target(Command& command, CommonOptions& options) {
    Target& target = options.target;
    const std::size_t first = command.options.size();
    command.text("--python", "PATH", target.python);
    command.text("--env", "NAME|PREFIX", target.environment);
    command.text("--kernel", "NAME", target.kernel);
    command.text("--program", "PATH", target.program);
    command.flag("--all-envs", target.all_environments);
    const auto parse_pid = [](std::string_view text) { return parse_number(text); };
    command.parsed("--pid", "PID", "usage.pid", parse_pid, target.pid).excludes = {"--root"};
    command.text("--snapshot", "FILE", target.snapshot).excludes = {"--root"};
    for (Option& option : std::span(command.options).subspan(first)) {
        option.group = "usage.target";
        option.excludes.insert(option.excludes.end(), {"--python", "--env", "--kernel", "--program",
                                                       "--all-envs", "--pid", "--snapshot"});
    }
    add_root(command, options);
    add_driver_timeout(command, options, "--timeout");
    command.flag("--no-driver-calls", options.probe.no_driver_calls);
}

void add_root(Command& command, CommonOptions& options) {
    const auto parse = [](const std::string& path) {
        return !path.empty() && os::status_of(path + "/.") ? std::optional(path) : std::nullopt;
    };
    command.parsed("--root", "DIR", "usage.directory", parse, options.probe.root);
}

void add_driver_timeout(Command& command, CommonOptions& options, const char* names) {
    constexpr int one_hour = 3600;
    command.number(names, "SECONDS", one_hour, options.probe.timeout_seconds);
}

void add_optional_checks(Command& command, CommonOptions& options) {
    command.flag("--profiling", options.profiling);
    command.flag("--compile", options.compiling);
}

void add_package(Command& command, CommonOptions& options) {
    const auto parse = [](const std::string& name) {
        return !name.empty() && leading_package_name(name) == name
                   ? std::optional(normalised_package_name(name))
                   : std::nullopt;
    };
    command.parsed("--package", "NAME", "usage.package", parse, options.package).excludes = {"--program"};
}

void add_other_machine(Command& command, CommonOptions& options) {
    const Message group = "usage.other_machine";
    command.text("--gpu", "MODEL", options.gpu).group = group;
    command.text("--driver", "VERSION", options.driver).group = group;
    command.text("--machine", "SNAPSHOT", options.machine).group = group;
    command.options.back().excludes = {"--gpu", "--driver"};
}

}  // namespace whygpu::cli
