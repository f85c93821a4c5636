#pragma once

#include <vector>

#include "finding/fix.hpp"
#include "stack/subject.hpp"

namespace whygpu::plan {

/// Ways to give the framework sound copies of these libraries, best first: connect ones that are on the
/// machine already, restore them from their package, install them, or change to a release that needs none.
std::vector<Fix> supply_libraries(const FrameworkSubject& subject, const Strings& names);

/// Takes a folder off LD_LIBRARY_PATH.
Fix drop_folder(const Setting& setting, const std::string& folder);

}  // namespace whygpu::plan
