#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "elf/image.hpp"

namespace whygpu::elf {

/// A symbol to look up, hashed once for all the libraries that will be asked.
struct Wanted {
    explicit Wanted(std::string_view symbol, std::string_view symbol_version = {});

    std::string_view name;
    std::string_view version;
    std::uint32_t gnu_hash = 0;
};

struct BindResult {
    std::vector<bool> provided;  ///< For each table of the scope, whether anything was taken from it.
    std::vector<UndefinedSymbol> undefined;
};

/// An image's dynamic symbols, reached through its hash table so that few pages are touched.
class SymbolTable {
public:
    explicit SymbolTable(const Image& image);

    std::optional<Elf64_Sym> find(const Wanted& wanted) const;

    /// Looks for each required import in the scope. Keeps the first `max_undefined` that are missing.
    BindResult bind(std::span<const SymbolTable* const> scope) const;

    static constexpr std::size_t max_undefined = 8;

private:
    struct GnuHash {
        std::uint32_t bucket_count;
        std::uint32_t first_hashed;
        std::uint32_t bloom_size;
        std::uint32_t bloom_shift;
    };

    /// The index of the first symbol with the wanted hash that `accept` takes.
    template <class Accept>
    std::optional<std::uint64_t> find_by_gnu_hash(std::uint32_t hash, Accept accept) const;
    std::optional<std::uint64_t> find_by_sysv_hash(const Wanted& wanted) const;
    bool provides(const Wanted& wanted) const;
    bool is_definition_of(std::uint64_t index, std::string_view name) const;
    bool has_version(std::uint64_t index, std::string_view wanted) const;
    std::vector<std::uint64_t> imports() const;
    std::string_view version_name(std::uint16_t index) const;
    std::vector<UndefinedSymbol> describe_referenced(const std::vector<std::uint64_t>& missing) const;
    Wanted import_at(std::uint64_t index) const;

    const Image& image_;
    Bytes symbols_;
    Bytes symbol_versions_;
    bool defines_versions_;
    std::vector<std::string_view> version_names_;
    std::optional<GnuHash> gnu_hash_;
    Bytes bloom_;
    Bytes buckets_;
    Bytes chains_;
};

}  // namespace whygpu::elf
