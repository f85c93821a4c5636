#pragma once

#include <vector>

#include "base/finding/fix.hpp"
#include "commands/fix/apply/file_listing.hpp"
#include "commands/fix/apply/installed_packages.hpp"
#include "diagnose/context/context.hpp"

namespace whygpu {

/// What a package manager can write to: an environment, or the user's site-packages with the scripts beside
/// it.
struct InstallScope {
    enum class Kind {
        pip,       ///< In an environment.
        pip_user,  ///< The root is ~/.local, most of which belongs to other programs.
        conda
    };

    Kind kind = Kind::pip;
    std::string root;
    Strings sites;  ///< From the root.

    /// The directory that identifies this scope in the journal.
    std::string location() const;
    /// Whether a file is in a directory that packages do not normally use, as when a venv shares its root
    /// with a project.
    bool is_unrelated(const std::string& file) const;
    /// The same scope, once its environment has been moved or copied.
    InstallScope moved_to(const std::string& new_location) const;
};

/// pip may get two scopes, the environment and the user's site-packages, since it uninstalls from either.
std::vector<InstallScope> scopes_of(const EnvContext& context, const action::Install& install);

/// Lists everything that the package manager could change. Of each unrelated directory, only the first few
/// thousand files are listed. After an install, pass the listing from before it as
/// `earlier`.
FileListing list_scope(const InstallScope& scope, const InstalledPackages& packages,
                       const FileListing* earlier = nullptr);

}  // namespace whygpu
