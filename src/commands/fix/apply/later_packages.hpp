#pragma once

#include <set>
#include <string>

#include "base/util/message.hpp"
#include "commands/fix/apply/manifest.hpp"

namespace whygpu {

/// What an undo must leave, because of packages that were installed after the repair.
struct LaterPackages {
    std::set<std::string> files;             ///< Their own.
    std::set<std::string> needed_files;      ///< Of the packages that the repair added, and that they need.
    std::set<std::string> superseded_files;  ///< Of former packages that they have taken the place of.
    Strings staying;                         ///< The names of those two kinds of package.
    Messages remarks;
};

/// `packages` are those that are installed now, and `former` those whose records the checkpoint still holds.
/// `others` are the later ones that the same Python imports from outside the scope.
LaterPackages find_later_packages(const Manifest& manifest, const InstalledPackages& packages,
                                  const InstalledPackages& former, const InstalledPackages& others);

}  // namespace whygpu
