#include "commands/fix/apply/later_packages.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "python/packages/version_spec.hpp"

namespace whygpu {
namespace {

using PackageList = std::vector<const InstalledPackage*>;

template <class Predicate>
PackageList packages_where(const InstalledPackages& packages, const Predicate& predicate) {
    PackageList found;
    for (const InstalledPackage& it : packages) {
        if (predicate(it)) found.push_back(&it);
    }
    return found;
}

/// conda's pytorch holds the wheel that pip calls torch, so the two go together.
void add_files(const PackageList& chosen, const InstalledPackages& all, std::set<std::string>& files) {
    for (const InstalledPackage& package : all) {
        const auto holds = [&](const InstalledPackage* it) { return package.files.contains(it->record); };
        if (std::ranges::none_of(chosen, holds)) continue;
        for (const auto& [file, recorded] : package.files) files.insert(file);
    }
}

bool is_met_by(const InstalledPackage& it, const PackageRequirement& requirement,
               const InstalledPackage& asker) {
    const std::string_view version = before(it.version, "=");
    if (!asker.is_conda()) return satisfies(VersionRules::pip, version, requirement.constraint);
    // A wheel's local tag, such as +cu118, is what conda calls the build.
    return satisfies(VersionRules::conda, it.is_conda() ? version : before(version, "+"),
                     requirement.constraint);
}

void warn_of_versions(const PackageList& later, const InstalledPackages& former, LaterPackages& result) {
    for (const InstalledPackage* package : later) {
        for (const PackageRequirement& requirement : package->requirements) {
            const InstalledPackage* old = find_if(former, [&](const InstalledPackage& it) {
                return it.name == requirement.name && !contains(result.staying, it.name);
            });
            if (old != nullptr && requirement.extra.empty() && !is_met_by(*old, requirement, *package)) {
                add_once(result.remarks, {"undo.unsuited",
                                          {{"package", package->title()},
                                           {"needs", requirement.name + " " + requirement.constraint},
                                           {"former", old->title()}}});
            }
        }
    }
}

}  // namespace

LaterPackages find_later_packages(const Manifest& manifest, const InstalledPackages& packages,
                                  const InstalledPackages& former, const InstalledPackages& others) {
    const PackageList later = packages_where(packages, [&](const InstalledPackage& it) {
        // An undo that was stopped may have brought this record back already.
        const auto change = manifest.files.find(it.record);
        const bool is_restored = change != manifest.files.end() && change->second.before &&
                                 !contains(former, it.record, &InstalledPackage::record);
        return !manifest.packages.contains(it.identity()) && !is_restored;
    });
    const auto is_later = [&](const std::string& name) {
        return contains(later, name, &InstalledPackage::name);
    };

    LaterPackages result;
    add_files(later, packages, result.files);
    add_files(packages_where(former, [&](const InstalledPackage& it) { return is_later(it.name); }), former,
              result.superseded_files);
    Strings added;
    for (const PackageChange& it : manifest.package_changes) {
        if (is_later(it.before.name)) {
            result.staying.push_back(it.before.name);
            result.remarks.push_back({"repair.left_alone", {{"path", it.before.name}}});
        } else if (it.before.version.empty()) {
            added.push_back(it.before.name);
        }
    }

    PackageList dependants = later;
    for (const InstalledPackage& it : others) dependants.push_back(&it);
    const auto needed = required_by(
        dependants, packages_where(packages, [&](const auto& it) { return contains(added, it.name); }));
    add_files(packages_where(packages, [&](const auto& it) { return needed.contains(it.name); }), packages,
              result.needed_files);
    for (const auto& [name, dependant] : needed) {
        result.staying.push_back(name);
        result.remarks.push_back({"undo.needed", {{"package", name}, {"other", dependant}}});
    }
    warn_of_versions(dependants, former, result);
    return result;
}

}  // namespace whygpu
