#pragma once

#include <vector>

#include "finding/finding.hpp"
#include "stack/subject.hpp"

namespace whygpu::plan {

/// Ways to give the framework sound copies of these libraries, best first: restore them from their package,
/// connect ones that are on the machine already, install them, or change to a release that needs none.
/// Bad copies that would still come first are set aside, where the user may.
std::vector<Fix> supply_libraries(const FrameworkSubject& subject, const Strings& names);

/// Takes a folder off LD_LIBRARY_PATH.
Fix drop_folder(const Subject& subject, const std::string& folder);

/// Commands that take a file out of the loader's way: a link is removed, and a real file renamed.
Strings set_aside(FileView& files, const Strings& paths);

/// Whether changing this file is the administrator's business.
bool is_system_file(const Subject& subject, const std::string& path);

}  // namespace whygpu::plan
