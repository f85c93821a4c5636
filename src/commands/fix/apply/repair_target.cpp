#include "commands/fix/apply/repair_target.hpp"

#include "base/output/catalogue.hpp"
#include "base/util/path.hpp"

namespace whygpu {

Checkpoint RepairTarget::checkpoint_of(const JournalEntry& entry) const {
    return whygpu::checkpoint_of(root, journal.home(), entry);
}

os::Io<void> RepairTarget::put(const std::string& path, std::string_view text) const {
    return os::replace_file(root + path, text, journal.scratch_file());
}

std::string RepairTarget::fingerprint(const std::string& path) const {
    const auto status = os::status_of(root + path);
    if (!status) return {};
    // conda keeps files for itself, which come and go.
    if (status->is_directory()) {
        const auto count = os::count_files(root + path, {"conda-meta", ".messages.txt"});
        return count ? std::to_string(*count) + " files" : "";
    }
    return std::to_string(status->size) + " bytes at " + std::to_string(status->modified.count());
}

Checkpoint checkpoint_of(const std::string& root, const std::string& home, const JournalEntry& entry) {
    const std::string name = path::name(entry.detail);
    return {entry.path.starts_with(home) ? Journal::directory_of(root, home) + "/checkpoint-" + name
                                         : root + entry.path + "/.whygpu-checkpoint-" + name,
            root + entry.path};
}

Result<void> explained(const os::Io<void>& outcome, const char* key, const std::string& path) {
    if (!outcome) return file_error(key, path, outcome.error().message());
    return {};
}

}  // namespace whygpu
