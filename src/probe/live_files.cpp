#include "probe/live_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "elf/constants.hpp"
#include "elf/fatbin.hpp"
#include "elf/ld_cache.hpp"
#include "elf/symbols.hpp"
#include "probe/folder_search.hpp"

namespace whygpu {
namespace {

using Defect = ElfSummary::Defect;

Unknown unreadable(const std::string& path, std::error_code error) {
    return {path + ": " + error.message()};
}

bool is_not_a_file(std::error_code error) {
    return error == std::errc::is_a_directory || error == std::errc::invalid_argument ||
           error == std::errc::no_such_device_or_address;
}

Node::Kind kind_of(mode_t mode) {
    if (S_ISREG(mode)) return Node::Kind::file;
    if (S_ISDIR(mode)) return Node::Kind::folder;
    return S_ISLNK(mode) ? Node::Kind::link : Node::Kind::device;
}

bool passes(std::string_view line, const std::string& needle, LineFilter filter) {
    if (filter == LineFilter::starting_with) return line.starts_with(needle);
    if (filter != LineFilter::not_starting_with) return true;
    return std::ranges::none_of(words(needle),
                                [&](const std::string& word) { return line.starts_with(word); });
}

Strings select_lines(std::string_view text, const std::string& needle, LineFilter filter) {
    constexpr std::size_t max_line_length = 8192;
    Strings selected;
    while (!text.empty() && selected.size() < LiveFiles::max_lines) {
        const std::size_t hit = filter == LineFilter::not_starting_with ? 0 : text.find(needle);
        if (hit == std::string_view::npos) break;
        text.remove_prefix(text.substr(0, hit).rfind('\n') + 1);
        const std::string_view line = trim(before(text, "\n"));
        if (!line.empty() && passes(line, needle, filter))
            selected.emplace_back(line.substr(0, max_line_length));
        text = after(text, "\n");
    }
    return selected;
}

}  // namespace

struct LiveFiles::Binary {
    explicit Binary(const std::string& path)
        : file(os::MappedFile::open(path)), image(elf::Image::parse(file ? file->bytes() : Bytes())) {}

    /// Null unless the file is sound.
    const elf::SymbolTable* symbols() {
        if (image && !table) table.emplace(*image);
        return table ? &*table : nullptr;
    }

    os::Io<os::MappedFile> file;
    tl::expected<elf::Image, Defect> image;
    std::optional<elf::SymbolTable> table;
};

LiveFiles::LiveFiles(std::string root) : root_(std::move(root)) {}

LiveFiles::~LiveFiles() = default;

LiveFiles::Binary& LiveFiles::binary(const std::string& path) {
    std::unique_ptr<Binary>& known = binaries_[path];
    if (!known) known = std::make_unique<Binary>(root_ + path);
    return *known;
}

Fact<Node> LiveFiles::node(const std::string& path) {
    struct stat status{};
    if (::lstat((root_ + path).c_str(), &status) != 0) {
        if (errno == EACCES) return Node{.kind = Node::Kind::denied};
        if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return Absent{};
        return unreadable(path, os::last_error());
    }
    Node node{.kind = kind_of(status.st_mode)};
    if (node.kind == Node::Kind::link) {
        const auto target = os::read_link(root_ + path);
        if (!target) return unreadable(path, target.error());
        node.target = *target;
    } else if (node.kind == Node::Kind::file) {
        node.size = static_cast<std::uint64_t>(status.st_size);
        node.modified = status.st_mtime;
        if (status.st_nlink > 1) node.identity = status.st_ino ^ (std::uint64_t{status.st_dev} << 36U);
    }
    return node;
}

Fact<Access> LiveFiles::access(const std::string& path) {
    const auto may = [file = root_ + path](int mode) { return ::access(file.c_str(), mode) == 0; };
    return Access{may(R_OK), may(W_OK), may(X_OK)};
}

Fact<Strings> LiveFiles::list(const std::string& folder, const std::string& glob) {
    auto known = folders_.find(folder);
    if (known == folders_.end()) known = folders_.emplace(folder, os::read_folder(root_ + folder)).first;
    const auto& entries = known->second;
    if (!entries)
        return entries.error() == std::errc::not_a_directory ? Fact<Strings>()
                                                             : unreadable(folder, entries.error());

    const std::string_view literal = std::string_view(glob).substr(0, glob.find_first_of("*?[\\"));
    Strings names;
    for (const os::FolderEntry& entry : *entries) {
        if (entry.name.starts_with(literal) && glob_matches(glob, entry.name)) names.push_back(entry.name);
    }
    return names;
}

Fact<Strings> LiveFiles::search(const std::string& folder, const std::string& glob) {
    return search_folders(root_, folder, glob);
}

Fact<Strings> LiveFiles::lines(const std::string& path, const std::string& needle, LineFilter filter) {
    constexpr std::size_t early_size = std::size_t{64} * 1024;
    const auto text = filter == LineFilter::containing_early ? os::read_start(root_ + path, early_size)
                                                             : os::read_file(root_ + path, max_text_size);
    if (!text) return is_not_a_file(text.error()) ? Fact<Strings>() : unreadable(path, text.error());
    return select_lines(*text, needle, filter);
}

Fact<ElfSummary> LiveFiles::elf(const std::string& path) {
    const Binary& it = binary(path);
    if (it.file) return it.image ? it.image->summary() : ElfSummary{it.image.error()};
    if (it.file.error() == std::errc::permission_denied) return ElfSummary{Defect::denied};
    if (is_not_a_file(it.file.error())) return ElfSummary{Defect::not_elf};
    return unreadable(path, it.file.error());
}

Fact<Strings> LiveFiles::strings(const std::string& path, const std::string& needle) {
    // Version strings come early; the rest of a huge section is GPU code or tables.
    constexpr std::size_t max_scan = std::size_t{8} << 20U;
    const Binary& it = binary(path);
    if (!it.image) return Absent{};
    return elf::strings_containing(it.image->section(".rodata").or_empty().slice(0, max_scan), needle);
}

Fact<Export> LiveFiles::exported(const std::string& path, const std::string& symbol) {
    Binary& it = binary(path);
    const elf::SymbolTable* symbols = it.symbols();
    const auto found = symbols != nullptr ? symbols->find(elf::Wanted(symbol)) : std::nullopt;
    if (!found) return Absent{};
    return Export{elf::returned_constants(*it.image, *found)};
}

Fact<Strings> LiveFiles::gpu_code(const std::string& path, CodeScan scan) {
    const Binary& it = binary(path);
    if (!it.image) return Absent{};
    const Fact<Bytes> section = it.image->section(".nv_fatbin");
    if (section.absent()) return Absent{};
    const Fact<Strings> code =
        section.present() ? elf::gpu_architectures(*section, scan) : Unknown{section.reason()};
    return code.unknown() ? Unknown{path + ": " + code.reason()} : code;
}

Fact<std::vector<CacheEntry>> LiveFiles::cached(const std::string& cache, const std::string& name) {
    const Binary& it = binary(cache);
    if (!it.file) return Absent{};
    return elf::cache_entries(it.file->bytes(), name);
}

Fact<Binding> LiveFiles::bind(const std::string& path, const Strings& scope) {
    std::vector<const elf::SymbolTable*> tables;
    for (const std::string& member : scope) {
        tables.push_back(binary(member).symbols());
        if (tables.back() == nullptr) return Unknown{member + ": its symbols cannot be read"};
    }
    const elf::SymbolTable* own = binary(path).symbols();
    if (own == nullptr) return Unknown{path + ": its symbols cannot be read"};

    elf::BindResult result = own->bind(tables);
    Binding binding{.undefined = std::move(result.undefined)};
    for (std::size_t i = 0; i < scope.size(); ++i) {
        if (result.provided[i]) binding.providers.push_back(scope[i]);
    }
    if (!binding.undefined.empty()) binding.searched = scope;
    return binding;
}

}  // namespace whygpu
