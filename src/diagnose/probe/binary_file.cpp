#include "diagnose/probe/binary_file.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "diagnose/probe/process_limits.hpp"

namespace whygpu {
namespace {

constexpr std::uint64_t page_size = 4096;
constexpr std::uint64_t head_size = std::uint64_t{16} << 10U;
constexpr std::uint64_t window_size = std::uint64_t{128} << 10U;

/// Oldest first.
std::deque<BinaryFile*>& open_binaries() {
    static std::deque<BinaryFile*> files;
    return files;
}

std::size_t descriptor_allowance() {
    constexpr std::uint64_t needed_elsewhere = 16;
    constexpr std::uint64_t most = 128;
    static const std::uint64_t limit = ProcessLimits::own().open_files;
    return std::min((std::max(limit, needed_elsewhere) - needed_elsewhere) / 4, most);
}

struct PeekBuffer {
    const BinaryFile* file = nullptr;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::vector<char> bytes;
};

/// The pages that were last peeked at, latest first. A few buffers serve all files, so that they stay small
/// and warm. One is too few, since reading goes back and forth between a table and its names.
std::array<PeekBuffer, 4>& peek_buffers() {
    static std::array<PeekBuffer, 4> buffers;
    return buffers;
}

}  // namespace

BinaryFile::BinaryFile(std::string root, std::string path, std::uint64_t& bytes_kept)
    : root_(std::move(root)), path_(std::move(path)), bytes_kept_(bytes_kept) {
    count_kept(page_size);  // For the headers that were parsed from it.
}

BinaryFile::~BinaryFile() {
    bytes_kept_ -= own_bytes_;
    if (file_) std::erase(open_binaries(), this);
    for (PeekBuffer& it : peek_buffers()) {
        if (it.file == this) it.file = nullptr;
    }
}

void BinaryFile::close_down_to(std::size_t count) {
    for (auto& files = open_binaries(); files.size() > count; files.pop_front()) files.front()->file_.reset();
}

void BinaryFile::close_surplus() {
    close_down_to(descriptor_allowance());
}

os::Io<elf::Region> BinaryFile::open() {
    close_surplus();
    auto opened = os::RandomAccessFile::open(root_ + path_);
    if (!opened && opened.error() == std::errc::too_many_files_open) {
        close_all();
        opened = os::RandomAccessFile::open(root_ + path_);
    }
    if (!opened) return tl::unexpected<std::error_code>(opened.error());
    const os::RandomAccessFile::Stamp stamp = opened->stamp();
    if (stamp_.value_or(stamp) != stamp) fail(changed);
    stamp_ = stamp;
    open_binaries().push_back(this);
    file_ = std::move(*opened);
    return elf::Region(*this, stamp.size);
}

const os::RandomAccessFile& BinaryFile::file() {
    if (!file_) {
        if (const auto reopened = open(); !reopened) fail(reopened.error().message());
    }
    return file_.value();  // NOLINT(bugprone-unchecked-optional-access): open() has set it.
}

void BinaryFile::read(std::uint64_t offset, std::span<char> buffer) {
    const auto count = file().read_at(offset, buffer);
    if (!count) fail(count.error().message());
    if (*count < buffer.size()) fail(changed);
}

void BinaryFile::read_ahead(std::uint64_t offset, std::uint64_t length) {
    for (const std::uint64_t edge : {offset, offset + length - 1}) {
        const std::uint64_t window = edge / window_size;
        if (requested_windows_.insert(window).second) file().read_ahead(window * window_size, window_size);
    }
}

void BinaryFile::request(std::uint64_t offset, std::uint64_t length) {
    file().read_ahead(offset, length);
    requested_windows_.insert({offset / window_size, (offset + length - 1) / window_size});
}

const char* BinaryFile::peek(std::uint64_t offset, std::uint64_t length) {
    auto& buffers = peek_buffers();
    const auto holds_range = [&](const PeekBuffer& it) {
        return it.file == this && offset >= it.start && offset + length <= it.end;
    };
    PeekBuffer& buffer = buffers.front();
    if (!holds_range(buffer)) {
        auto* const chosen = std::find_if(buffers.begin(), buffers.end() - 1, holds_range);
        std::rotate(buffers.begin(), chosen, chosen + 1);
    }
    if (!holds_range(buffer)) {
        buffer.file = nullptr;
        buffer.start = offset / page_size * page_size;
        // A small library has all its tables at its start.
        const std::uint64_t end =
            std::max((offset + length + page_size - 1) / page_size * page_size, head_size);
        buffer.end = std::min(end, file().stamp().size);
        const std::uint64_t size = buffer.end - buffer.start;
        if (buffer.bytes.size() < size) buffer.bytes.resize(size);
        read_ahead(offset, length);
        read(buffer.start, {buffer.bytes.data(), size});
        buffer.file = this;
    }
    return buffer.bytes.data() + (offset - buffer.start);
}

const char* BinaryFile::keep(std::uint64_t offset, std::uint64_t length) {
    // NOLINTNEXTLINE(*-avoid-c-arrays): as above.
    char* memory = kept_.emplace_back(std::make_unique_for_overwrite<char[]>(length)).get();
    count_kept(length);
    if (length <= page_size) {
        std::memcpy(memory, peek(offset, length), length);
    } else {
        read_ahead(offset, length);
        read(offset, {memory, length});
    }
    return memory;
}

void BinaryFile::count_kept(std::uint64_t bytes) {
    own_bytes_ += bytes;
    bytes_kept_ += bytes;
}

}  // namespace whygpu
