#include "commands/fix/apply/journal.hpp"

#include <tuple>

#include "base/output/catalogue.hpp"
#include "base/util/path.hpp"

namespace whygpu {
namespace {

struct JournalContents {
    std::vector<JournalEntry> changes;
    std::vector<std::size_t> ends{0};
    bool has_older_format = false;
};

Result<JournalContents> read_contents(const std::string& file, const std::string& home) {
    const auto unreadable = [&](const std::string& why) { return file_error("cannot.read", file, why); };
    const auto text = os::read_file(file, max_journal_size);
    if (!text && text.error() == std::errc::no_such_file_or_directory) return JournalContents{};
    if (!text) return unreadable(text.error().message());

    // An unterminated last line was being written when whygpu died, so its change was never started.
    Strings lines = split(*text, "\n");
    lines.pop_back();
    if (lines.empty()) return JournalContents{};
    if (const auto known = check_journal_heading(lines.front()); !known) return unreadable(known.error());
    JournalContents contents{.has_older_format = lines.front() != journal_heading()};
    std::size_t end = lines.front().size() + 1;
    for (std::size_t i = 1; i < lines.size(); ++i) {
        auto entry = decode_entry(lines[i], home);
        if (!entry)
            return unreadable(render({"fix_error.at_line", {{"reason", entry.error()}, {"line", i + 1}}}));
        contents.changes.push_back(std::move(*entry));
        contents.ends.push_back(end += lines[i].size() + 1);
    }
    return contents;
}

/// An environment copied with hard links shares its journal file with the original.
os::Io<void> unshare(const std::string& file, const std::string& scratch) {
    if (os::status_of(file).value_or(os::FileStatus{}).names < 2) return {};
    return os::read_file(file, max_journal_size).and_then([&](const std::string& text) {
        return os::replace_file(file, text, scratch);
    });
}

}  // namespace

Result<std::unique_ptr<Journal>> Journal::open(const std::string& root, const std::string& home) {
    constexpr int max_tries = 5;
    const std::string directory = directory_of(root, home);
    std::error_code error;
    // A run that is just ending may delete the directory, so retry.
    for (int tries = 0; tries < max_tries; ++tries) {
        const auto made = os::make_directory(directory);
        if (!made && made.error() != std::errc::file_exists) {
            error = made.error();
            break;
        }
        if (const auto entry = os::status_of(directory); entry && !entry->is_directory())
            return user_error({"error.not_a_directory", {{"path", directory}}});
        auto lock = os::lock(directory + "/lock");
        if (lock) {
            auto journal = std::make_unique<Journal>(directory, home, std::move(*lock));
            return journal->load().map([&] { return std::move(journal); });
        }
        error = lock.error();
        if (error == std::errc::resource_unavailable_try_again)
            return user_error({"fix_error.locked", {{"path", home}}});
        if (error != std::errc::no_such_file_or_directory) break;
    }
    std::ignore = os::remove_empty_directory(directory);
    return user_error({"fix_error.no_journal", {{"path", directory}, {"reason", error.message()}}});
}

Result<std::vector<JournalEntry>> Journal::read(const std::string& root, const std::string& home) {
    return read_contents(directory_of(root, home) + "/journal", home).map([](JournalContents it) {
        return std::move(it.changes);
    });
}

std::string Journal::directory_of(const std::string& root, const std::string& home) {
    return root + path::join(home, ".whygpu");
}

bool Journal::exists(const std::string& root, const std::string& home) {
    return os::status_of(directory_of(root, home)).has_value();
}

Journal::Journal(std::string directory, std::string home, os::Descriptor lock)
    : directory_(std::move(directory)), home_(std::move(home)), lock_(std::move(lock)) {}

Journal::~Journal() {
    std::ignore = os::remove_file(scratch_file());
    if (!is_loaded_ || !changes_.empty()) return;
    // NFS does not delete an open file, so the directory could not be removed.
    log_ = {};
    for (const char* name : {"/journal", "/lock"}) std::ignore = os::remove_file(directory_ + name);
    lock_ = os::Descriptor();
    std::ignore = os::remove_empty_directory(directory_);
}

Result<void> Journal::load() {
    const std::string file = directory_ + "/journal";
    if (const auto cleared = finish_discarding(); !cleared)
        return file_error("cannot.empty", directory_, cleared.error().message());
    auto contents = read_contents(file, home_);
    if (!contents) return failure(contents.error());
    changes_ = std::move(contents->changes);
    ends_ = std::move(contents->ends);
    has_older_format_ = contents->has_older_format;
    is_loaded_ = true;

    auto log = unshare(file, scratch_file()).and_then([&] { return os::Log::open(file); });
    if (!log) return file_error("cannot.write", file, log.error().message());
    log_ = std::move(*log);
    return {};
}

/// Older releases must refuse the journal once it has entries in the new format.
Result<void> Journal::raise_format() {
    const std::string file = directory_ + "/journal";
    const auto raised = os::read_file(file, max_journal_size).and_then([&](const std::string& text) {
        return os::replace_file(file, journal_heading() + "\n" + std::string(after(text, "\n")),
                                scratch_file());
    });
    return raised ? load() : file_error("cannot.write", file, raised.error().message());
}

Result<void> Journal::add(JournalEntry entry) {
    if (has_older_format_) {
        if (auto raised = raise_format(); !raised) return raised;
    }
    const std::string text =
        (changes_.empty() ? journal_heading() + "\n" : "") + encode_entry(entry, home_) + "\n";
    if (const auto added = log_.cut_to(ends_.back()).and_then([&] { return log_.append(text); }); !added) {
        std::ignore = log_.cut_to(ends_.back());
        return file_error("cannot.write_journal", directory_, added.error().message());
    }
    changes_.push_back(std::move(entry));
    ends_.push_back(ends_.back() + text.size());
    return {};
}

Result<void> Journal::drop_last() {
    const std::size_t left = changes_.size() - (changes_.back().kind == JournalEntry::Kind::packages ? 2 : 1);
    if (const auto cut = log_.cut_to(ends_.at(left)); !cut)
        return file_error("cannot.write_journal", directory_, cut.error().message());
    changes_.resize(left);
    ends_.resize(left + 1);
    return {};
}

Result<void> Journal::discard() {
    log_ = {};
    const auto discarded = os::move(directory_ + "/journal", directory_ + "/discarded").and_then([&] {
        return finish_discarding();
    });
    if (!discarded) return file_error("cannot.empty", directory_, discarded.error().message());
    changes_.clear();
    return {};
}

os::Io<void> Journal::finish_discarding() const {
    if (!os::status_of(directory_ + "/discarded")) return {};
    const auto entries = os::read_directory(directory_);
    if (!entries) return tl::unexpected(entries.error());
    for (const os::DirectoryEntry& it : *entries) {
        if (it.name == "lock" || it.name == "discarded") continue;
        if (auto removed = os::remove_tree(directory_ + "/" + it.name); !removed) return removed;
    }
    return os::remove_file(directory_ + "/discarded");
}

std::string Journal::kept_file(const std::string& directory, std::size_t number, const JournalEntry& entry) {
    return directory + "/" + std::to_string(number) + "-" + path::name(entry.path);
}

}  // namespace whygpu
