#pragma once

#include <optional>
#include <string>

#include "base/finding/fix.hpp"
#include "diagnose/context/context.hpp"

/// Shell commands that work when pasted: each names its environment in full, and needs nothing activated.
namespace whygpu::command {

/// Quotes each word.
std::string line(const Strings& words);

/// For this shell only: a choice of GPU, say, must not outlast it.
std::string set_variable(const std::string& name, const std::string& value);
/// When pasted, the edit lasts for the shell. When applied, it goes into the environment's activation hook.
Step persistent_edit(const VariableEdit& edit);
Step prepend_to_path(const std::string& name, const Strings& directories);
/// Sets LD_LIBRARY_PATH to what it is now, less this directory.
Step drop_from_library_path(const EnvContext& context, const std::string& directory);

/// Takes a package's directory off PYTHONPATH. Nothing if it is not there.
std::optional<std::string> drop_from_pythonpath(const EnvContext& context, const std::string& site);

/// For a file of the user's own that hides a package.
std::string rename_out_of_the_way(FileView& files, const std::string& file);

/// Moves files out of the loader's way. The pasted command removes a symlink and renames a regular file.
Steps quarantine(FileView& files, const Strings& paths);

/// A whygpu command for the same Python.
std::string whygpu(const EnvContext& context, const Strings& arguments);

/// The same, but for a snapshot it gives the command to run on the original machine.
std::string whygpu_on_its_machine(const EnvContext& context, const Strings& arguments);

/// A directory of the user's own, for something that does not belong in the environment.
std::string in_home(const EnvContext& context, const std::string& name);
/// The same, or with a number added if that is taken: `conda create -y` would wipe what is there.
std::string new_in_home(const EnvContext& context, const std::string& name);

/// NVIDIA's wheels have a directory each, below site-packages/nvidia. Reports show them as one place.
std::optional<std::string> nvidia_wheels_root(const std::string& directory);
Strings fold_wheel_directories(const Strings& directories);

}  // namespace whygpu::command
