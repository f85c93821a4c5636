#pragma once

#include <optional>
#include <string>

#include "stack/subject.hpp"

/// Shell commands that work when pasted: each names its environment in full, and needs nothing activated.
namespace whygpu::command {

/// Quotes each word.
std::string line(const Strings& words);

std::string set_variable(const std::string& name, const std::string& value);
std::string prepend_to_path(const std::string& name, const Strings& folders);
/// Sets LD_LIBRARY_PATH to what it is now, less this folder.
std::string drop_from_library_path(const Subject& subject, const std::string& folder);

/// `python -m pip`, or `uv pip` in an environment that has no pip.
std::string pip(const FrameworkSubject& subject, const std::string& verb, const Strings& arguments);

/// The user's conda, mamba or micromamba, if there is one.
std::optional<std::string> conda_program(const Subject& subject);
/// `verb` is install, create or remove.
std::string conda(const Subject& subject, const std::string& verb, const std::string& prefix,
                  const Strings& arguments);

/// Installs the same build of the framework again.
Strings reinstall_framework(const FrameworkSubject& subject);

/// This tool, aimed at the same Python.
std::string whygpu(const Subject& subject, const Strings& arguments);

/// A folder of the user's own, for something that does not belong in the environment.
std::string in_home(const Subject& subject, const std::string& name);

}  // namespace whygpu::command
