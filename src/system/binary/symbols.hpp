#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "system/binary/image.hpp"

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
    bool depends_on_order = false;
};

/// An image's dynamic symbols, reached through its hash table so that little is read.
class SymbolTable {
public:
    /// The scope index of each library that symbol versions are required from. See `VersionOwners`.
    using Owners = std::map<std::string_view, std::size_t>;

    explicit SymbolTable(const Image& image);

    std::optional<Elf64_Sym> find(const Wanted& wanted) const;

    /// Looks for each required import in the scope. Keeps the first few that are missing.
    BindResult bind(std::span<SymbolTable* const> scope, const Owners& owners = {});

private:
    struct GnuHash {
        std::uint32_t bucket_count;
        std::uint32_t first_hashed;
        std::uint32_t bloom_size;
        std::uint32_t bloom_shift;
    };

    struct Import {
        std::uint64_t index;
        Wanted wanted;
        std::optional<std::size_t> owner;  ///< The search ends at this index in the scope.
    };

    /// An import, and the symbol of some table that has its hash and version.
    struct Match {
        const Import* import;
        std::uint64_t index;
    };

    // These return the index of a symbol, or STN_UNDEF.
    std::uint64_t find_by_gnu_hash(const Wanted& wanted, bool compare_names) const;
    std::uint64_t find_by_sysv_hash(const Wanted& wanted) const;
    std::uint64_t find_likely(const Wanted& wanted) const;

    void load_hash_table();
    void load_definitions_if_popular();
    /// The imports point into `names`.
    std::vector<Import> read_imports(const Owners& owners, std::string& names);
    static std::vector<std::vector<Match>> match_by_hash(const std::vector<Import>& imports,
                                                         std::span<SymbolTable* const> scope,
                                                         std::vector<const Import*>& unmatched);
    /// Compares names, and adds the imports with a false match to `unmatched`. Returns whether any match was
    /// real.
    bool confirm(const std::vector<Match>& matches, std::vector<const Import*>& unmatched) const;
    bool is_definition_of(std::uint64_t index, std::string_view name) const;
    bool has_version(std::uint64_t index, std::string_view wanted) const;
    const SymbolVersion& version_at(std::uint16_t index) const;
    std::vector<UndefinedSymbol> describe_referenced(const std::vector<const Import*>& missing) const;

    const Image& image_;
    Region symbols_;
    Region names_;
    Region symbol_versions_;
    bool defines_versions_;
    std::vector<SymbolVersion> versions_;  ///< By index.
    bool has_gnu_hash_ = false;
    GnuHash gnu_hash_{};
    Region bloom_;
    Region buckets_;
    Region chains_;
    bool is_hash_table_loaded_ = false;
    std::uint64_t symbol_count_ = 0;  ///< Roughly. Set with the hash table.
    std::uint64_t objects_served_ = 0;
};

}  // namespace whygpu::elf
