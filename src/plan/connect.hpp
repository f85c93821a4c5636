#pragma once

#include <vector>

#include "finding/fix.hpp"
#include "stack/subject.hpp"

namespace whygpu::plan {

/// Ways to let the loader find libraries that are on the machine already, best first: links in a folder of
/// the environment that it searches anyway, which hold with nothing activated; then LD_LIBRARY_PATH.
std::vector<Fix> connect(const FrameworkSubject& subject, const std::vector<LocatedLibrary>& located);

/// Sets aside the environment's renamed or broken files of these names, which might still come first.
Steps clear_junk(const FrameworkSubject& subject, const Strings& names);

}  // namespace whygpu::plan
