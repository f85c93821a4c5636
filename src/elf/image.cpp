#include "elf/image.hpp"

#include <algorithm>

#include "util/lists.hpp"

namespace whygpu::elf {
namespace {

using Defect = ElfSummary::Defect;

// Far above any real file; they keep a corrupt one from costing time or memory.
constexpr std::size_t max_dynamic_entries = 4096;
constexpr std::size_t max_versions = 4096;
constexpr std::size_t max_name_length = 4096;
constexpr std::size_t max_run_path_length = std::size_t{1} << 20U;

constexpr std::uint64_t flag_pie = 0x08000000;  // DF_1_PIE, which glibc 2.17's <elf.h> lacks.

std::optional<Defect> header_defect(Bytes file) {
    if (file.empty()) return Defect::empty;
    if (!file.view().starts_with(ELFMAG)) return Defect::not_elf;
    const auto header = file.read<Elf64_Ehdr>(0);
    if (!header) return Defect::truncated;
    if (header->e_ident[EI_CLASS] != ELFCLASS64) return Defect::other_class;
    const bool loadable = header->e_type == ET_DYN || header->e_type == ET_EXEC;
    if (!loadable || header->e_ident[EI_DATA] != ELFDATA2LSB || header->e_version != EV_CURRENT ||
        header->e_phentsize != sizeof(Elf64_Phdr)) {
        return Defect::corrupt;
    }
    return std::nullopt;
}

std::vector<Elf64_Dyn> read_dynamic(Bytes table) {
    std::vector<Elf64_Dyn> entries;
    while (entries.size() < max_dynamic_entries) {
        const auto entry = table.element<Elf64_Dyn>(entries.size());
        if (!entry || entry->d_tag == DT_NULL) break;
        entries.push_back(*entry);
    }
    return entries;
}

/// Version records form lists in which each holds the distance to the next. `visit` returns whether to go on.
template <class Record, class Visit>
void walk(Bytes list, std::uint32_t Record::* next, Visit visit) {
    for (std::size_t count = 0; count < max_versions; ++count) {
        const auto record = list.read<Record>(0);
        if (!record || !visit(*record, list) || (*record).*next == 0) return;
        list = list.slice((*record).*next);
    }
}

std::string bounded(std::string_view text, std::size_t limit = max_name_length) {
    return std::string(text.substr(0, limit));
}

}  // namespace

tl::expected<Image, Defect> Image::parse(Bytes file) {
    const auto header = file.read<Elf64_Ehdr>(0);
    if (const auto defect = header_defect(file); defect || !header) {
        return tl::unexpected<Defect>(defect.value_or(Defect::truncated));
    }

    Image image(file, *header);
    std::optional<std::uint64_t> dynamic_address;
    for (std::uint64_t i = 0; i < header->e_phnum; ++i) {
        const auto segment = file.slice(header->e_phoff).element<Elf64_Phdr>(i);
        if (!segment) return tl::unexpected<Defect>(Defect::truncated);
        if (segment->p_type == PT_DYNAMIC) dynamic_address = segment->p_vaddr;
        if (segment->p_type == PT_INTERP) image.interpreter_ = file.c_string(segment->p_offset);
        if (segment->p_type != PT_LOAD) continue;
        if (!file.holds(segment->p_offset, segment->p_filesz))
            return tl::unexpected<Defect>(Defect::truncated);
        image.loads_.push_back(*segment);
    }

    if (dynamic_address) image.dynamic_ = read_dynamic(image.at_address(*dynamic_address));
    image.strings_ = image.table(DT_STRTAB).slice(0, image.dynamic(DT_STRSZ).value_or(UINT64_MAX));
    const bool is_static_program = header->e_type == ET_EXEC && !dynamic_address;
    if (image.strings_.empty() && !is_static_program) return tl::unexpected<Defect>(Defect::corrupt);
    return image;
}

std::optional<std::uint64_t> Image::dynamic(std::int64_t tag) const {
    const Elf64_Dyn* entry = first_where(dynamic_, [tag](const Elf64_Dyn& it) { return it.d_tag == tag; });
    if (entry == nullptr) return std::nullopt;
    return entry->d_un.d_val;
}

Bytes Image::table(std::int64_t tag) const {
    const auto address = dynamic(tag);
    return address ? at_address(*address) : Bytes();
}

Bytes Image::at_address(std::uint64_t address) const {
    for (const Elf64_Phdr& segment : loads_) {
        if (address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_filesz) {
            return file_.slice(segment.p_offset, segment.p_filesz).slice(address - segment.p_vaddr);
        }
    }
    return {};
}

std::vector<SymbolVersion> Image::versions_defined() const {
    std::vector<SymbolVersion> versions;
    walk(table(DT_VERDEF), &Elf64_Verdef::vd_next, [&](const Elf64_Verdef& definition, Bytes here) {
        const auto name = here.read<Elf64_Verdaux>(definition.vd_aux);
        if (name) versions.push_back({definition.vd_ndx, string(name->vda_name), {}});
        return true;
    });
    return versions;
}

std::vector<SymbolVersion> Image::versions_needed() const {
    std::vector<SymbolVersion> versions;
    walk(table(DT_VERNEED), &Elf64_Verneed::vn_next, [&](const Elf64_Verneed& need, Bytes here) {
        walk(here.slice(need.vn_aux), &Elf64_Vernaux::vna_next, [&](const Elf64_Vernaux& version, Bytes) {
            const bool weak = (version.vna_flags & VER_FLG_WEAK) != 0;
            versions.push_back({version.vna_other, string(version.vna_name), string(need.vn_file), weak});
            return versions.size() < max_versions;
        });
        return versions.size() < max_versions;
    });
    return versions;
}

Fact<Bytes> Image::section(std::string_view name) const {
    const Bytes headers = file_.slice(header_.e_shoff);
    const auto names = headers.element<Elf64_Shdr>(header_.e_shstrndx);
    if (header_.e_shnum == 0 || !names) return Unknown{"it has no section headers"};
    for (std::uint64_t i = 0; i < header_.e_shnum; ++i) {
        const auto section = headers.element<Elf64_Shdr>(i);
        if (!section) return Unknown{"its section headers are cut short"};
        if (file_.slice(names->sh_offset, names->sh_size).c_string(section->sh_name) == name) {
            return file_.slice(section->sh_offset, section->sh_size);
        }
    }
    return Absent{};
}

ElfSummary Image::summary() const {
    const auto text = [&](std::int64_t tag, std::size_t limit) {
        const auto offset = dynamic(tag);
        return offset ? bounded(string(*offset), limit) : std::string();
    };
    const std::uint64_t flags = dynamic(DT_FLAGS).value_or(0);
    const std::uint64_t more_flags = dynamic(DT_FLAGS_1).value_or(0);

    ElfSummary summary{
        .machine = machine(),
        .executable = header_.e_type == ET_EXEC || (more_flags & flag_pie) != 0,
        .bind_now = dynamic(DT_BIND_NOW) || (flags & DF_BIND_NOW) != 0 || (more_flags & DF_1_NOW) != 0,
        .no_default_folders = (more_flags & DF_1_NODEFLIB) != 0,
        .interpreter = bounded(interpreter_),
        .soname = text(DT_SONAME, max_name_length),
        .rpath = text(DT_RPATH, max_run_path_length),
        .runpath = text(DT_RUNPATH, max_run_path_length),
        .has_runpath = dynamic(DT_RUNPATH).has_value(),
    };
    for (const Elf64_Dyn& entry : dynamic_) {
        if (entry.d_tag == DT_NEEDED) summary.needed.push_back(bounded(string(entry.d_un.d_val)));
    }
    for (const SymbolVersion& version : versions_defined())
        summary.versions_defined.push_back(bounded(version.name));
    for (const SymbolVersion& version : versions_needed()) {
        auto& needs = summary.versions_needed;
        if (version.weak) continue;
        if (needs.empty() || needs.back().library != version.library)
            needs.push_back({bounded(version.library), {}});
        needs.back().versions.push_back(bounded(version.name));
    }
    return summary;
}

}  // namespace whygpu::elf
