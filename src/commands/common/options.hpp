#pragma once

#include <optional>
#include <string>

#include "commands/common/command.hpp"
#include "diagnose/probe/session.hpp"

namespace whygpu::cli {

inline constexpr int seconds_in_a_day = 86400;

/// The options that several commands have. Each command derives its own from these.
struct CommonOptions {
    Strings typed;  ///< The whole command line, for suggesting it again with changes.
    bool json = false;
    bool verbose = false;
    Target target;
    ProbeOptions probe;
    bool profiling = false;
    bool compiling = false;
    std::optional<std::string> package;
    std::optional<std::string> gpu;
    std::optional<std::string> driver;
    std::optional<std::string> machine;
};

/// --json and --verbose.
void add_output(Command& command, CommonOptions& options);
/// --python, --env, --snapshot and the other options that choose and probe the target.
void add_target(Command& command, CommonOptions& options);
void add_root(Command& command, CommonOptions& options);
void add_driver_timeout(Command& command, CommonOptions& options, const char* names);
/// --profiling and --compile.
void add_optional_checks(Command& command, CommonOptions& options);
void add_package(Command& command, CommonOptions& options);
/// --gpu, --driver and --machine.
void add_other_machine(Command& command, CommonOptions& options);

}  // namespace whygpu::cli
