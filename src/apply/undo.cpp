#include "apply/undo.hpp"

#include <algorithm>

#include "plan/reversal.hpp"
#include "plan/territory.hpp"
#include "python/hook.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu {
namespace {

using Kind = Change::Kind;

class Undoer {
public:
    Undoer(const Workplace& place, bool may_download)
        : place_(place), journal_(place.journal), may_download_(may_download) {}

    Result<void> undo_last() {
        const Change change = journal_.changes().back();
        if (!is_in_bounds(change))
            return failure("the journal names " + change.path + ", which is not whygpu's to change");
        return take_back(change).and_then([&] { return journal_.drop_last(); });
    }

    Messages remarks;

private:
    std::string on_disk(const std::string& path) const { return place_.root + path; }

    /// Others may be able to write the journal, and folders may have become links since.
    bool is_in_bounds(const Change& change) const {
        FreshLook look(place_);
        const plan::Territory territory(look.setting());
        if (change.kind == Kind::done || territory.is_runtime_prefix(change.path)) return true;
        const bool is_place = change.kind >= Kind::pip;
        return change.kind != Kind::prefix &&
               territory.holds(
                   plan::real_folder(look.files(), is_place ? change.path : path::parent(change.path)));
    }

    Result<void> take_back(const Change& change) {
        const std::string& path = change.path;
        switch (change.kind) {
            case Kind::folder: return remove_folder(path);
            case Kind::link:
                if (os::read_link(on_disk(path)) != change.detail) return {};
                return explained(os::remove_file(on_disk(path)), "remove", path);
            case Kind::aside: return put_back(path);
            case Kind::file: return remove_own_file(change);
            case Kind::rewrite: return restore_file(change);
            case Kind::prefix: return remove_prefix(path);
            case Kind::packages: return restore_closed_change();
            case Kind::pip:
            case Kind::conda: return restore_packages(change, place_.packages(change.kind, path));
            case Kind::done: break;
        }
        return {};
    }

    Result<void> leave(const std::string& path) {
        remarks.push_back({"repair.left_alone", {{"path", path}}});
        return {};
    }

    Result<void> remove_folder(const std::string& folder) {
        const auto removed = os::remove_empty_folder(on_disk(folder));
        return !removed && removed.error() == std::errc::directory_not_empty
                   ? leave(folder)
                   : explained(removed, "remove", folder);
    }

    bool is_as_written(const Change& change) const {
        return os::read_file(on_disk(change.path), change.detail.size()) == change.detail;
    }

    Result<void> remove_own_file(const Change& change) {
        if (os::entry_at(on_disk(change.path)) && !is_as_written(change)) return leave(change.path);
        return explained(os::remove_file(on_disk(change.path)), "remove", change.path);
    }

    Result<void> restore_file(const Change& change) {
        const std::string file = on_disk(change.path);
        const std::string kept = journal_.kept_file();
        if (!os::entry_at(kept)) return {};
        const auto now = os::read_file(file, LiveFiles::max_text_size);
        os::Io<void> restored;
        if (!os::entry_at(file) || is_as_written(change)) {
            restored = os::move(kept, file);
        } else if (now && has_text(*now, hook_mark)) {
            restored = place_.put(change.path, without_hook_calls(*now),
                                  os::entry_at(file).value_or(os::Entry{}).mode);
        }
        return explained(restored.and_then([&] { return os::remove_file(kept); }), "restore", change.path);
    }

    Result<void> put_back(const std::string& path) {
        const std::string kept = journal_.kept_file();
        if (!os::entry_at(kept)) return {};
        // A file that the fix itself reinstalled there can be fetched again. A later one is the user's.
        const auto occupant = os::entry_at(on_disk(path));
        const bool is_ours = occupant && has_reinstalled_ && occupant->changed <= journal_.written();
        std::string folder = path::parent(path);
        while (!os::entry_at(on_disk(folder))) folder = path::parent(folder);
        std::string destination = path;
        if ((occupant && !is_ours) || folder != path::parent(path)) {
            destination = folder + "/set-aside-" + path::name(path);
            while (os::entry_at(on_disk(destination))) destination += "~";
            remarks.push_back({"repair.put_beside", {{"path", path}, {"kept", destination}}});
        }
        return explained(os::move(kept, on_disk(destination)), "put back", path);
    }

    Result<void> remove_prefix(const std::string& prefix) {
        // We put no Python there, so someone has made it an environment of their own.
        if (os::entry_at(on_disk(prefix + "/bin/python"))) return leave(prefix);
        return explained(os::remove_tree(on_disk(prefix)), "remove", prefix);
    }

    Result<void> restore_closed_change() {
        const std::vector<Change>& changes = journal_.changes();
        const Change* opening = changes.size() > 1 ? &changes[changes.size() - 2] : nullptr;
        if (opening == nullptr || (opening->kind != Kind::pip && opening->kind != Kind::conda))
            return failure("the journal is damaged");
        return restore_packages(*opening, changes.back().packages);
    }

    Result<void> restore_packages(const Change& opening, const std::vector<PackageState>& after) {
        has_reinstalled_ = true;
        const std::vector<PackageState> now = place_.packages(opening.kind, opening.path);
        plan::Reversal reversal;
        for (const PackageChange& it : differences(opening.packages, after)) {
            const auto* present =
                first_where(now, [&](const PackageState& p) { return p.name == it.before.name; });
            const std::string version = present != nullptr ? present->version : "";
            if (version == it.before.version) continue;
            if (!version.empty() && version != it.after) {
                remarks.push_back({"repair.left_alone", {{"path", it.before.name + " " + version}}});
            } else if (it.before.version.empty()) {
                reversal.added.push_back(it.before.name);
            } else {
                reversal.former.push_back(it.before);
            }
        }
        if (!reversal.former.empty() && !may_download_)
            return failure("the former " + reversal.former.front().name +
                           " must be downloaded; leave out --offline");
        FreshLook look(place_);
        const Steps steps = opening.kind == Kind::pip
                                ? plan::reverse_with_pip(look.setting(), opening.path, reversal)
                                : plan::reverse_with_conda(look.setting(), opening.path, reversal);
        if (!steps.empty() && !place_.root.empty()) return failure("packages cannot be changed under --root");
        for (const Step& step : steps) {
            if (auto ran = place_.run(*step.as<action::Install>()); !ran) return ran;
        }
        if (opening.kind == Kind::pip && !opening.detail.empty()) prune_new_folders(opening);
        return {};
    }

    /// pip leaves the folders of packages that have no __init__.py, and Python would import them.
    void prune_new_folders(const Change& opening) const {
        const Strings former = split(opening.detail, "/");
        FreshLook look(place_);
        for (const std::string& name : look.files().list(opening.path, "*").or_empty()) {
            if (name == "nvidia" || !contains(former, name))
                os::prune(on_disk(path::join(opening.path, name)));
        }
    }

    const Workplace& place_;
    Journal& journal_;
    bool may_download_;
    bool has_reinstalled_ = false;
};

}  // namespace

Result<Messages> undo(const Workplace& place, std::size_t keep, bool may_download) {
    Undoer undoer(place, may_download);
    while (place.journal.changes().size() > keep) {
        if (const auto undone = undoer.undo_last(); !undone) return failure(undone.error());
    }
    return std::move(undoer.remarks);
}

}  // namespace whygpu
