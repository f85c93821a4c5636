#include "os/edit.hpp"

#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "util/lists.hpp"

namespace whygpu::os {
namespace {

constexpr mode_t for_everyone = 0666;
constexpr int max_open_folders = 32;

Io<void> checked(int result) {
    if (result != 0) return tl::unexpected(last_error());
    return {};
}

Io<void> checked_removal(int result) {
    return checked(result != 0 && (errno == ENOENT || errno == ENOTDIR) ? 0 : result);
}

Io<Descriptor> open_to_write(const std::string& path, int flags) {
    Descriptor fd(::open(path.c_str(), flags | O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, for_everyone));
    if (!fd.valid()) return tl::unexpected(last_error());
    return fd;
}

}  // namespace

std::optional<Entry> entry_at(const std::string& path) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
    return Entry{
        status.st_mode, status.st_uid, status.st_nlink, status.st_size,
        std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec)};
}

bool Entry::is_file() const {
    return S_ISREG(mode);
}

bool Entry::is_folder() const {
    return S_ISDIR(mode);
}

std::size_t count_files(const std::string& folder, const Strings& except) {
    std::size_t count = 0;
    for (const FolderEntry& it : read_folder(folder).value_or(std::vector<FolderEntry>{})) {
        const std::string entry = folder + "/" + it.name;
        if (!contains(except, it.name))
            count += entry_at(entry).value_or(Entry{}).is_folder() ? count_files(entry, except) : 1;
    }
    return count;
}

Io<void> make_folder(const std::string& path) {
    return checked(::mkdir(path.c_str(), ACCESSPERMS));
}

Io<void> make_link(const std::string& target, const std::string& path) {
    return checked(::symlink(target.c_str(), path.c_str()));
}

Io<void> make_hard_link(const std::string& existing, const std::string& path) {
    return checked(::link(existing.c_str(), path.c_str()));
}

Io<void> move(const std::string& from, const std::string& to) {
    return checked(std::rename(from.c_str(), to.c_str()));
}

Io<void> replace_file(const std::string& path, std::string_view data, const std::string& scratch) {
    const Entry old = entry_at(path).value_or(Entry{});
    const auto fill = [&](const Descriptor& fd) {
        return write_all(fd.get(), data)
            .and_then([&] { return checked(old.is_file() ? ::fchmod(fd.get(), old.mode & ACCESSPERMS) : 0); })
            .and_then([&] { return checked(::fsync(fd.get())); });
    };
    return remove_file(scratch)
        .and_then([&] { return open_to_write(scratch, O_EXCL); })
        .and_then(fill)
        .and_then([&] { return move(scratch, path); });
}

Io<void> remove_file(const std::string& path) {
    return checked_removal(::unlink(path.c_str()));
}

Io<void> remove_empty_folder(const std::string& path) {
    return checked_removal(::rmdir(path.c_str()));
}

Io<void> remove_tree(const std::string& path) {
    const auto remove_one = [](const char* entry, const struct stat* /*status*/, int /*kind*/,
                               FTW* /*place*/) { return std::remove(entry); };
    return checked_removal(
        ::nftw(path.c_str(), remove_one, max_open_folders, FTW_DEPTH | FTW_PHYS | FTW_MOUNT));
}

void prune(const std::string& path) {
    const auto try_one = [](const char* entry, const struct stat* /*status*/, int kind, FTW* /*place*/) {
        if (kind == FTW_DP) ::rmdir(entry);
        return 0;
    };
    ::nftw(path.c_str(), try_one, max_open_folders, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

Io<Log> Log::open(const std::string& path) {
    return open_to_write(path, O_APPEND).map([](Descriptor fd) { return Log(std::move(fd)); });
}

Io<void> Log::append(std::string_view data) const {
    return write_all(fd_.get(), data).and_then([&] { return checked(::fsync(fd_.get())); });
}

Io<void> Log::cut_to(std::size_t size) const {
    return checked(::ftruncate(fd_.get(), static_cast<off_t>(size)));
}

Io<Descriptor> lock(const std::string& path) {
    auto fd = open_to_write(path, 0);
    if (!fd) return fd;
    // Some cluster file systems have no locks. Each step then still refuses to overwrite anything.
    if (::flock(fd->get(), LOCK_EX | LOCK_NB) != 0 && errno != ENOSYS && errno != ENOLCK)
        return tl::unexpected(last_error());
    struct stat held{};
    struct stat named{};
    if (::fstat(fd->get(), &held) != 0 || ::lstat(path.c_str(), &named) != 0 || held.st_ino != named.st_ino)
        return tl::unexpected(std::make_error_code(std::errc::no_such_file_or_directory));
    return fd;
}

bool pass_on(const Descriptor& fd) {
    return ::fcntl(fd.get(), F_SETFD, 0) == 0;
}

}  // namespace whygpu::os
