#include "commands/fix/apply/file_listing.hpp"

#include "base/util/path.hpp"
#include "commands/fix/apply/strict_reads.hpp"

namespace whygpu {
namespace {

void list_contents(const std::string& root, const std::string& directory, FileListing& listing,
                   std::size_t most = SIZE_MAX) {
    for (const os::DirectoryEntry& it : entries_in(path::join(root, directory))) {
        if (listing.size() >= most) return;
        const std::string entry = directory == "." ? it.name : path::join(directory, it.name);
        const auto state =
            it.name.starts_with(".whygpu") ? std::nullopt : file_state(path::join(root, entry));
        if (!state) continue;
        listing.emplace(entry, *state);
        if (state->is_directory()) list_contents(root, entry, listing, most);
    }
}

}  // namespace

bool FileState::looks_like(const FileState& other) const {
    if (is_directory() || other.is_directory()) return is_directory() == other.is_directory();
    return target == other.target && (is_link() || (size == other.size && modified == other.modified));
}

std::optional<FileState> file_state(const std::string& path) {
    const auto entry = os::status_of(path);
    if (!entry) require_absence(os::last_error(), path);
    if (!entry || !(entry->is_file() || entry->is_directory() || entry->is_link())) return std::nullopt;
    return FileState{*entry, entry->is_link() ? os::read_link(path).value_or("") : ""};
}

std::string listed_parent(const std::string& path) {
    return has_text(path, "/") ? path::parent(path) : ".";
}

void list_entry(const std::string& root, const std::string& path, FileListing& listing) {
    if (listing.contains(path)) return;
    if (path != ".") list_entry(root, listed_parent(path), listing);
    if (const auto state = file_state(path::join(root, path))) listing.emplace(path, *state);
}

void list_tree(const std::string& root, const std::string& path, FileListing& listing) {
    list_entry(root, path, listing);
    const auto listed = listing.find(path);
    const auto directory = os::status_of(path::join(root, path) + "/.");
    if (listed == listing.end() || !directory) return;
    listed->second = {*directory, listed->second.target};
    list_contents(root, path, listing);
}

void list_tree_up_to(std::size_t count, const std::string& root, const std::string& directory,
                     FileListing& listing) {
    list_contents(root, directory, listing, listing.size() + count);
}

}  // namespace whygpu
