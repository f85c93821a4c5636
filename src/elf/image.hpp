#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <tl/expected.hpp>

#include "snapshot/files.hpp"
#include "util/bytes.hpp"

namespace whygpu::elf {

/// A symbol version that an object defines, or requires of `library`.
struct SymbolVersion {
    std::uint16_t index;
    std::string_view name;
    std::string_view library;
    bool weak = false;
};

/// A 64-bit little-endian ELF file, read as the loader reads it: through its segments.
/// It borrows the bytes.
class Image {
public:
    static tl::expected<Image, ElfSummary::Defect> parse(Bytes file);

    ElfSummary summary() const;

    std::uint16_t machine() const { return header_.e_machine; }
    std::optional<std::uint64_t> dynamic(std::int64_t tag) const;
    /// From the address that a dynamic entry holds to the end of its segment.
    Bytes table(std::int64_t tag) const;
    Bytes at_address(std::uint64_t address) const;
    std::string_view string(std::uint64_t offset) const { return strings_.c_string(offset); }
    /// Lets the memory fetches of many strings overlap.
    void prefetch_string(std::uint64_t offset) const {
        __builtin_prefetch(strings_.slice(offset).view().data());
    }

    std::vector<SymbolVersion> versions_defined() const;
    std::vector<SymbolVersion> versions_needed() const;

    /// Unknown when the section headers are gone, which the loader does not mind.
    Fact<Bytes> section(std::string_view name) const;

private:
    Image(Bytes file, const Elf64_Ehdr& header) : file_(file), header_(header) {}

    Bytes file_;
    Elf64_Ehdr header_;
    std::vector<Elf64_Phdr> loads_;
    std::vector<Elf64_Dyn> dynamic_;
    Bytes strings_;
    std::string_view interpreter_;
};

}  // namespace whygpu::elf
