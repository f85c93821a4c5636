#pragma once

#include <string>

#include "util/fact.hpp"
#include "util/text.hpp"

namespace whygpu {

/// Folders under `folder` whose lower-case names match, nearest first. Home folders are often on NFS, so the
/// walk goes three levels down, reads at most 400 folders, and runs in a child that gets one second.
Fact<Strings> search_folders(const std::string& root, const std::string& folder, const std::string& glob);

}  // namespace whygpu
