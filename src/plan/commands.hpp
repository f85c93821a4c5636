#pragma once

#include <optional>
#include <string>

#include "finding/finding.hpp"
#include "stack/subject.hpp"

/// Shell commands that work when pasted: each names its environment in full, and needs nothing activated.
namespace whygpu::command {

/// Quotes each word.
std::string line(const Strings& words);

std::string set_variable(const std::string& name, const std::string& value);
std::string prepend_to_path(const std::string& name, const Strings& folders);
/// Sets LD_LIBRARY_PATH to what it is now, less this folder.
std::string drop_from_library_path(const Subject& subject, const std::string& folder);

/// Takes the framework's folder off PYTHONPATH. Nothing if it is not there.
std::optional<std::string> leave_pythonpath(const FrameworkSubject& subject);

/// `python -m pip`, or `uv pip` in an environment that has no pip. `verb` is install, uninstall or download.
std::string pip(const FrameworkSubject& subject, const std::string& verb, const Strings& arguments);

/// The user's conda, mamba or micromamba, if there is one.
std::optional<std::string> conda_program(const Subject& subject);
/// `verb` is install, create or remove.
std::string conda(const Subject& subject, const std::string& verb, const std::string& prefix,
                  const Strings& arguments);

/// Whether this user can install and remove packages where the framework is.
bool may_install(const FrameworkSubject& subject);
/// Completes a fix that installs packages: it goes to the environment's owner if that is someone else, and
/// PYTHONPATH is kept from hiding what it installs.
Fix for_owner(const FrameworkSubject& subject, Fix fix);

/// Installs the same build of the framework again.
Fix reinstall_framework(const FrameworkSubject& subject);

/// This tool, aimed at the same Python.
std::string whygpu(const Subject& subject, const Strings& arguments);

/// A folder of the user's own, for something that does not belong in the environment.
std::string in_home(const Subject& subject, const std::string& name);

}  // namespace whygpu::command
