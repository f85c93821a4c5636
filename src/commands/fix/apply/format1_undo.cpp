#include "commands/fix/apply/format1_undo.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/output/catalogue.hpp"
#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "commands/fix/apply/attribution.hpp"
#include "commands/fix/apply/installer.hpp"
#include "diagnose/fixes/rollback.hpp"

namespace whygpu {
namespace {

/// What a site-packages directory or a conda prefix holds now.
std::vector<PackageState> packages_now(const RepairTarget& target, const JournalEntry& install_entry) {
    FreshView view(target);
    if (install_entry.kind == JournalEntry::Kind::conda) {
        return transform(conda_packages(view.files(), install_entry.path, "*"), [](const CondaPackage& it) {
            return PackageState{it.name, it.version + "=" + it.build};
        });
    }
    // pip puts a tilde before what it is in the middle of removing.
    return transform(distributions_in(view.files(), install_entry.path, "[!~]*"), &Distribution::state);
}

/// The entries in site-packages and in its nvidia/ directory.
Strings entries_now(const RepairTarget& target, const std::string& site) {
    FreshView view(target);
    Strings names = view.files().list(site, "*").or_empty();
    for (const std::string& name : view.files().list(site + "/nvidia", "*").or_empty())
        names.push_back("nvidia/" + name);
    return names;
}

/// Package versions by name. The version is empty for a package that is not installed.
class VersionIndex {
public:
    explicit VersionIndex(const std::vector<PackageState>& packages) {
        for (const PackageState& it : packages) versions_.emplace(it.name, it.version);
    }

    std::string of(const std::string& name) const {
        const auto found = versions_.find(name);
        return found != versions_.end() ? found->second : "";
    }

private:
    std::unordered_map<std::string, std::string> versions_;
};

/// Empty and compiled files are left out: many wheels share an empty __init__.py, and do without it.
Strings files_of(const Distribution& wheel) {
    Strings files;
    const std::string record =
        os::read_file(wheel.metadata + "/RECORD", LiveFiles::max_text_size).value_or("");
    for (const std::string& row : words(record, "\r\n")) {
        if (!row.ends_with(",0") && !has_text(row, ".pyc,")) files.emplace_back(before(row, ","));
    }
    return files;
}

/// Adds the wheels that share files with an added wheel, as cuDNN for two CUDAs does. Uninstalling one breaks
/// the other.
void add_overwritten_wheels(const RepairTarget& target, const std::string& site, plan::Rollback& rollback) {
    FreshView view(target);
    const std::vector<Distribution> wheels = distributions_in(view.files(), site, "[!~]*");
    const auto is_added = [&](const Distribution& it) { return contains(rollback.added, it.state().name); };
    std::unordered_set<std::string> removed_files;
    for (const Distribution& wheel : wheels) {
        for (std::string& file : is_added(wheel) ? files_of(wheel) : Strings{})
            removed_files.insert(std::move(file));
    }
    for (const Distribution& wheel : wheels) {
        if (removed_files.empty() || is_added(wheel) ||
            contains(rollback.former, wheel.state().name, &PackageState::name))
            continue;
        if (std::ranges::any_of(files_of(wheel),
                                [&](const std::string& it) { return removed_files.contains(it); }))
            rollback.former.push_back(wheel.state());
    }
}

/// An interrupted undo may have removed the added wheels without reinstalling those that they overwrote.
void add_damaged_wheels(const RepairTarget& target, const std::string& site, plan::Rollback& rollback) {
    FreshView view(target);
    const Strings quarantine = vacated_paths(target);
    const auto is_gone = [&](const std::string& file) {
        return !os::status_of(path::join(site, file)) && !contains(quarantine, path::join(site, file));
    };
    for (const Distribution& wheel : distributions_in(view.files(), site, "nvidia_*")) {
        const PackageState state = wheel.state();
        if (!contains(rollback.added, state.name) &&
            !contains(rollback.former, state.name, &PackageState::name) &&
            std::ranges::any_of(files_of(wheel), is_gone)) {
            rollback.former.push_back(state);
        }
    }
}

/// pip leaves the directories of packages that have no __init__.py, and micromamba leaves .messages.txt.
void remove_leftovers(const RepairTarget& target, const JournalEntry& install_entry) {
    const Strings names = split(install_entry.detail, ":");
    const std::unordered_set<std::string_view> former(names.begin(), names.end());
    for (const std::string& name :
         install_entry.detail.empty() ? Strings{} : entries_now(target, install_entry.path)) {
        const std::string entry = target.root + path::join(install_entry.path, name);
        if (former.contains(name)) continue;
        if (os::count_files(entry) == 0U) os::prune(entry);
        if (name == ".messages.txt") std::ignore = os::remove_file(entry);
    }
}

/// Keeps the added packages that later installs depend on.
void spare_needed_packages(const RepairTarget& target, const JournalEntry& install_entry,
                           const std::vector<PackageState>& after, plan::Rollback& rollback,
                           UndoRemarks& remarks) {
    const bool is_conda = install_entry.kind == JournalEntry::Kind::conda;
    const InstalledPackages packages =
        read_installed_packages(target.root + install_entry.path, is_conda ? Strings{} : Strings{"."});
    const auto name_of = [](const std::string& name) { return parse_package_requirement(name).name; };
    const auto names = transform(after, [&](const PackageState& it) { return name_of(it.name); });
    std::vector<const InstalledPackage*> later;
    std::vector<const InstalledPackage*> added;
    for (const InstalledPackage& it : packages) {
        if (!contains(names, it.name)) later.push_back(&it);
        if (contains(rollback.added, it.name, name_of)) added.push_back(&it);
    }
    for (const auto& needed : required_by(later, added)) {
        std::erase_if(rollback.added, [&](const std::string& it) { return name_of(it) == needed.first; });
        remarks.add(
            {{{"undo.needed", {{"package", needed.first}, {"other", needed.second}}}}, {needed.first}});
    }
}

Result<void> run_rollback(const RepairTarget& target, const JournalEntry& install_entry,
                          const plan::Rollback& rollback) {
    FreshView view(target);
    const auto planner =
        install_entry.kind == JournalEntry::Kind::pip ? plan::roll_back_with_pip : plan::roll_back_with_conda;
    for (const Step& step : planner(view.context(), install_entry.path, rollback)) {
        if (auto ran = run_installer(target, *step.as<action::Install>()); !ran) return ran;
    }
    const VersionIndex now(packages_now(target, install_entry));
    for (const PackageState& it : rollback.former) {
        if (now.of(it.name) != it.version)
            return user_error({"fix_error.not_restored", {{"name", it.name}, {"version", it.version}}});
    }
    return {};
}

}  // namespace

Strings vacated_paths(const RepairTarget& target) {
    Strings paths;
    for (const JournalEntry& it : target.journal.changes()) {
        if (it.kind == JournalEntry::Kind::aside && !os::status_of(target.root + it.path))
            add_once(paths, it.path);
    }
    return paths;
}

std::vector<PackageState> packages_after_interruption(const RepairTarget& target,
                                                      const JournalEntry& install_entry) {
    std::vector<PackageState> packages = packages_now(target, install_entry);
    const VersionIndex former(install_entry.packages);
    std::erase_if(packages, [&](const PackageState& it) {
        return former.of(it.name).empty() && !is_gpu_package(it.name);
    });
    return packages;
}

Result<UndoRemarks> restore_packages(const RepairTarget& target, const JournalEntry& install_entry,
                                     const std::vector<PackageState>& after, bool may_download) {
    const VersionIndex now(packages_now(target, install_entry));
    UndoRemarks remarks;
    plan::Rollback rollback;
    bool was_begun = false;
    for (const PackageChange& it : differences(install_entry.packages, after)) {
        const std::string version = now.of(it.before.name);
        was_begun |= version == it.before.version;
        if (version == it.before.version) continue;
        if (!version.empty() && version != it.after) {
            remarks.add(
                {{{"repair.left_alone", {{"path", it.before.name + " " + version}}}}, {it.before.name}});
        } else if (it.before.version.empty()) {
            rollback.added.push_back(it.before.name);
        } else {
            rollback.former.push_back(it.before);
        }
    }
    spare_needed_packages(target, install_entry, after, rollback, remarks);
    if ((!rollback.added.empty() || !rollback.former.empty()) && !target.root.empty())
        return user_error("fix_error.under_root");
    if (install_entry.kind == JournalEntry::Kind::pip)
        add_overwritten_wheels(target, install_entry.path, rollback);
    if (install_entry.kind == JournalEntry::Kind::pip && was_begun && target.root.empty())
        add_damaged_wheels(target, install_entry.path, rollback);
    if (!rollback.former.empty() && !may_download)
        return user_error({"fix_error.needs_download", {{"name", rollback.former.front().name}}});
    return run_rollback(target, install_entry, rollback).map([&] {
        remove_leftovers(target, install_entry);
        return std::move(remarks);
    });
}

}  // namespace whygpu
