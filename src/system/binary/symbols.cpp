// Binding an object looks up each of its imports, often thousands, in tables that are spread over megabytes
// of other files. Reading them one at a time would wait for the disk at each. So it goes in passes, and each
// pass says first what it will read: the imports' names; then the hash tables, which give a likely definition
// for each import; then the names of those definitions, since two names can have one hash.

#include "system/binary/symbols.hpp"

#include <algorithm>

#include "system/snapshot/driver_symbols.hpp"

namespace whygpu::elf {
namespace {

constexpr std::uint16_t hidden_version = 0x8000;
constexpr std::uint16_t version_mask = 0x7FFF;
// Real chains hold a few entries; a corrupt one may never end.
constexpr int max_chain_length = 65536;
constexpr const char* endless_chain = "a chain of its hash table does not end";
constexpr std::size_t max_imports = 1'000'000;
constexpr std::size_t max_import_names = std::size_t{64} << 20U;
constexpr std::size_t max_symbol_length = 512;
constexpr std::uint64_t relocations_per_read = 8192;

std::uint32_t sysv_hash(std::string_view name) {
    std::uint32_t hash = 0;
    for (const char c : name) {
        hash = (hash << 4U) + static_cast<unsigned char>(c);
        hash = (hash ^ ((hash & 0xF0000000U) >> 24U)) & 0x0FFFFFFFU;
    }
    return hash;
}

bool is_definition(const Elf64_Sym& symbol) {
    return symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL;
}

bool is_required_import(const Elf64_Sym& symbol) {
    return symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL && symbol.st_name != 0;
}

}  // namespace

Wanted::Wanted(std::string_view symbol, std::string_view symbol_version)
    : name(symbol), version(symbol_version) {
    // hash * 33 + byte, four bytes at a time: C++ names are long, and each step waits for the one before.
    const auto* at = reinterpret_cast<const unsigned char*>(name.data());
    const unsigned char* const end = at + name.size();
    std::uint32_t hash = 5381;
    for (; end - at >= 4; at += 4)
        hash = (hash * 1185921) + (at[0] * 35937U) + (at[1] * 1089U) + (at[2] * 33U) + at[3];
    for (; at != end; ++at) hash = (hash * 33) + *at;
    gnu_hash = hash;
}

SymbolTable::SymbolTable(const Image& image)
    : image_(image),
      symbols_(image.table(DT_SYMTAB)),
      names_(image.strings()),
      symbol_versions_(image.table(DT_VERSYM)),
      defines_versions_(image.dynamic(DT_VERDEF).has_value()),
      versions_(VER_NDX_GLOBAL + 1) {
    for (const auto* versions : {&image.versions_defined(), &image.versions_needed()}) {
        for (const SymbolVersion& version : *versions) {
            const std::size_t index = version.index & version_mask;
            if (index <= VER_NDX_GLOBAL) continue;
            versions_.resize(std::max(versions_.size(), index + 1));
            versions_[index] = version;
        }
    }

    const Region table = image.table(DT_GNU_HASH);
    if (const auto header = table.read<GnuHash>(0)) {
        has_gnu_hash_ = true;
        gnu_hash_ = *header;
        bloom_ = table.slice(sizeof(GnuHash), std::uint64_t{8} * header->bloom_size);
        buckets_ = table.slice(sizeof(GnuHash) + bloom_.size(), std::uint64_t{4} * header->bucket_count);
        chains_ = table.slice(sizeof(GnuHash) + bloom_.size() + buckets_.size());
    } else {
        const Region sysv = image.table(DT_HASH);
        buckets_ = sysv.slice(8, std::uint64_t{4} * sysv.element_or<std::uint32_t>(0, 0));
        chains_ = sysv.slice(8 + buckets_.size(), std::uint64_t{4} * sysv.element_or<std::uint32_t>(1, 0));
    }
}

void SymbolTable::load_hash_table() {
    if (is_hash_table_loaded_) return;
    bloom_.load(bloom_.size());
    buckets_.load(buckets_.size());
    std::uint64_t count = chains_.size() / 4;
    if (has_gnu_hash_) {
        // Symbols are sorted by bucket, so the last chain starts near their end.
        constexpr std::uint64_t usual_chain_length = 16;
        std::uint32_t last_chain = 0;
        for (std::uint64_t i = buckets_.size() / 4; i > 0 && last_chain == 0; --i)
            last_chain = buckets_.element_or<std::uint32_t>(i - 1, 0);
        count = std::max(last_chain, gnu_hash_.first_hashed) + usual_chain_length;
    } else {
        // The older table stores no hashes, so every step of a look-up compares names.
        symbols_.load(count * sizeof(Elf64_Sym));
        names_.load(names_.size());
    }
    chains_.load(4 * (count - gnu_hash_.first_hashed));
    if (defines_versions_) symbol_versions_.load(count * sizeof(Elf64_Versym));
    symbol_count_ = count;
    is_hash_table_loaded_ = true;
}

/// Nearly every object takes symbols from libc and libstdc++, and would read the same parts of them again.
void SymbolTable::load_definitions_if_popular() {
    constexpr std::uint64_t many_objects = 3;
    constexpr std::uint64_t most_bytes = std::uint64_t{512} << 10U;
    const std::uint64_t symbols_size = symbol_count_ * sizeof(Elf64_Sym);
    if (++objects_served_ != many_objects || symbols_size + names_.size() > most_bytes) return;
    symbols_.load(symbols_size);
    names_.load(names_.size());
}

std::uint64_t SymbolTable::find_by_gnu_hash(const Wanted& wanted, bool compare_names) const {
    const std::uint32_t hash = wanted.gnu_hash;
    const auto word = bloom_.element_or<std::uint64_t>((hash / 64) & (gnu_hash_.bloom_size - 1), 0);
    const std::uint32_t second_hash = hash >> (gnu_hash_.bloom_shift % 32);
    if (((word >> (hash % 64)) & (word >> (second_hash % 64)) & 1U) == 0 || buckets_.empty())
        return STN_UNDEF;

    std::uint64_t index = buckets_.element_or<std::uint32_t>(hash % gnu_hash_.bucket_count, 0);
    if (index == 0 || index < gnu_hash_.first_hashed) return STN_UNDEF;
    for (int steps = 0; steps < max_chain_length; ++steps, ++index) {
        const auto link = chains_.element_or<std::uint32_t>(index - gnu_hash_.first_hashed, 1);
        if ((link | 1U) == (hash | 1U) && has_version(index, wanted.version) &&
            (!compare_names || is_definition_of(index, wanted.name))) {
            return index;
        }
        if ((link & 1U) != 0) return STN_UNDEF;
    }
    throw Unreadable(endless_chain);
}

std::uint64_t SymbolTable::find_by_sysv_hash(const Wanted& wanted) const {
    if (buckets_.size() < 4) return STN_UNDEF;
    auto index =
        buckets_.element_or<std::uint32_t>(sysv_hash(wanted.name) % (buckets_.size() / 4), STN_UNDEF);
    for (int steps = 0; steps < max_chain_length; ++steps) {
        if (index == STN_UNDEF) return STN_UNDEF;
        if (is_definition_of(index, wanted.name) && has_version(index, wanted.version)) return index;
        index = chains_.element_or<std::uint32_t>(index, STN_UNDEF);
    }
    throw Unreadable(endless_chain);
}

std::uint64_t SymbolTable::find_likely(const Wanted& wanted) const {
    return has_gnu_hash_ ? find_by_gnu_hash(wanted, false) : find_by_sysv_hash(wanted);
}

std::optional<Elf64_Sym> SymbolTable::find(const Wanted& wanted) const {
    const std::uint64_t index = has_gnu_hash_ ? find_by_gnu_hash(wanted, true) : find_by_sysv_hash(wanted);
    return index != STN_UNDEF ? symbols_.element<Elf64_Sym>(index) : std::nullopt;
}

bool SymbolTable::is_definition_of(std::uint64_t index, std::string_view name) const {
    const Elf64_Sym symbol = symbols_.element_or(index, Elf64_Sym{});
    return is_definition(symbol) && names_.has_c_string(symbol.st_name, name);
}

// glibc's rule: a definition without a version serves any request, and a request without one takes the
// default version or the oldest.
bool SymbolTable::has_version(std::uint64_t index, std::string_view wanted) const {
    if (!defines_versions_) return true;
    const auto version = symbol_versions_.element_or<Elf64_Versym>(index, VER_NDX_GLOBAL);
    const std::string_view name = version_at(version).name;
    const bool hidden = (version & hidden_version) != 0;
    return wanted.empty() ? !hidden || (version & version_mask) <= 2
                          : name == wanted || (name.empty() && !hidden);
}

const SymbolVersion& SymbolTable::version_at(std::uint16_t index) const {
    index &= version_mask;
    return versions_[index < versions_.size() ? index : VER_NDX_GLOBAL];
}

std::vector<SymbolTable::Import> SymbolTable::read_imports(const Owners& owners, std::string& names) {
    // Imports precede the hashed symbols, except that a table that hashes nothing does not count them.
    std::uint64_t end = has_gnu_hash_ ? gnu_hash_.first_hashed : chains_.size() / 4;
    if (end <= 1) end = image_.section(".dynsym").or_empty().size() / sizeof(Elf64_Sym);
    end = std::min(end, symbols_.size() / sizeof(Elf64_Sym));
    symbols_.load(end * sizeof(Elf64_Sym));
    symbol_versions_.load(end * sizeof(Elf64_Versym));

    std::vector<std::uint64_t> indices;
    std::vector<std::uint64_t> offsets;
    for (std::uint64_t index = 1; index < end; ++index) {
        const Elf64_Sym symbol = symbols_.element_or(index, Elf64_Sym{});
        if (!is_required_import(symbol)) continue;
        if (indices.size() == max_imports) throw Unreadable("it imports more than a million symbols");
        indices.push_back(index);
        offsets.push_back(symbol.st_name);
    }
    constexpr std::size_t usual_name_length = 160;
    names.reserve(std::min(offsets.size() * usual_name_length, names_.size()));
    std::vector<std::size_t> starts(offsets.size());
    names_.visit(offsets, [&](std::size_t i) {
        starts[i] = names.size();
        names.append(names_.peek_c_string(offsets[i])).push_back('\0');
        if (names.size() > max_import_names) throw Unreadable("the names of its imports exceed 64 MiB");
    });

    std::vector<Import> imports;
    imports.reserve(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
        const SymbolVersion& version = version_at(symbol_versions_.element_or<Elf64_Versym>(indices[i], 0));
        Import import{indices[i], Wanted(&names[starts[i]], version.name)};
        if (!version.library.empty() && owners.contains(version.library))
            import.owner = owners.at(version.library);
        imports.push_back(import);
    }
    return imports;
}

std::vector<std::vector<SymbolTable::Match>> SymbolTable::match_by_hash(
    const std::vector<Import>& imports, std::span<SymbolTable* const> scope,
    std::vector<const Import*>& unmatched) {
    std::vector<std::vector<Match>> matches(scope.size());
    struct Provider {
        const SymbolTable* table;
        std::vector<Match>* matches;
    };
    std::vector<Provider> providers;
    providers.reserve(scope.size());
    for (std::size_t position = 0; position < scope.size(); ++position)
        providers.push_back({scope[position], &matches[position]});
    Provider* const first = providers.data();
    Provider* const last = first + providers.size();

    for (const Import& import : imports) {
        std::uint64_t index = STN_UNDEF;
        if (import.owner) {
            index = scope[*import.owner]->find_likely(import.wanted);
            if (index != STN_UNDEF) matches[*import.owner].push_back({&import, index});
        } else {
            for (Provider* it = first; it != last && index == STN_UNDEF; ++it) {
                index = it->table->find_likely(import.wanted);
                if (index == STN_UNDEF) continue;
                it->matches->push_back({&import, index});
                // Move to front: any provider will do, and the latest one is the most likely to have the next
                // symbol too.
                const Provider found = *it;
                for (Provider* moved = it; moved != first; --moved) *moved = *(moved - 1);
                *first = found;
            }
        }
        if (index == STN_UNDEF) unmatched.push_back(&import);
    }
    return matches;
}

bool SymbolTable::confirm(const std::vector<Match>& matches, std::vector<const Import*>& unmatched) const {
    std::vector<std::uint64_t> offsets;
    offsets.reserve(matches.size());
    for (const Match& match : matches) offsets.push_back(match.index * sizeof(Elf64_Sym));
    std::vector<std::uint64_t> names(matches.size());
    symbols_.visit(offsets, [&](std::size_t i) {
        const Elf64_Sym symbol = symbols_.element_or(matches[i].index, Elf64_Sym{});
        names[i] = is_definition(symbol) ? symbol.st_name : names_.size();
    });

    bool any = false;
    names_.visit(names, [&](std::size_t i) {
        const Import* import = matches[i].import;
        if (names_.has_c_string(names[i], import->wanted.name)) {
            any = true;
        } else {
            unmatched.push_back(import);
        }
    });
    return any;
}

BindResult SymbolTable::bind(std::span<SymbolTable* const> scope, const Owners& owners) {
    std::string names;
    const std::vector<Import> imports = read_imports(owners, names);
    for (SymbolTable* table : scope) table->load_hash_table();

    BindResult result{std::vector<bool>(scope.size())};
    std::vector<const Import*> unmatched;
    const auto matches = match_by_hash(imports, scope, unmatched);
    for (std::size_t position = 0; position < scope.size(); ++position) {
        if (matches[position].empty()) continue;
        scope[position]->load_definitions_if_popular();
        result.provided[position] = scope[position]->confirm(matches[position], unmatched);
    }

    // The few that are left are looked up just as the loader does it.
    std::vector<const Import*> missing;
    for (const Import* import : unmatched) {
        const auto reach = scope.first(import->owner ? *import->owner + 1 : scope.size());
        const auto provider = std::ranges::find_if(
            reach, [&](const SymbolTable* it) { return it->find(import->wanted).has_value(); });
        if (provider == reach.end()) {
            missing.push_back(import);
        } else {
            result.provided[static_cast<std::size_t>(provider - reach.begin())] = true;
            result.depends_on_order |= import->owner.has_value();
        }
    }
    if (!missing.empty()) result.undefined = describe_referenced(missing);
    return result;
}

// The loader looks up only what a relocation refers to, so a symbol that is merely listed does no harm.
std::vector<UndefinedSymbol> SymbolTable::describe_referenced(
    const std::vector<const Import*>& missing) const {
    struct Use {
        const Import* import;
        std::optional<bool> only_called;
    };
    std::map<std::uint64_t, Use> uses;
    for (const Import* import : missing) uses[import->index] = {import};
    const auto scan = [&](std::int64_t table, std::int64_t size, bool is_call) {
        constexpr std::uint64_t step = relocations_per_read * sizeof(Elf64_Rela);
        const Region relocations = image_.table(table).slice(0, image_.dynamic(size).value_or(0));
        for (std::uint64_t offset = 0; offset < relocations.size(); offset += step) {
            const Region some{Bytes(relocations.peek(offset, step))};
            for (std::uint64_t i = 0; i < some.size() / sizeof(Elf64_Rela); ++i) {
                const std::uint64_t index = ELF64_R_SYM(some.element_or(i, Elf64_Rela{}).r_info);
                if (index == STN_UNDEF) continue;
                if (const auto use = uses.find(index); use != uses.end() && !use->second.only_called)
                    use->second.only_called = is_call;
            }
        }
    };
    scan(DT_RELA, DT_RELASZ, false);
    scan(DT_JMPREL, DT_PLTRELSZ, true);

    // Driver symbols are checked separately, so they get their own quota.
    std::map<bool, std::size_t> counts;
    std::vector<UndefinedSymbol> undefined;
    for (const bool lazy : {false, true}) {
        for (const auto& [index, use] : uses) {
            const Wanted& wanted = use.import->wanted;
            if (use.only_called != lazy || ++counts[is_driver_symbol(wanted.name)] > Binding::max_undefined)
                continue;
            undefined.push_back({std::string(wanted.name.substr(0, max_symbol_length)),
                                 std::string(wanted.version.substr(0, max_symbol_length)), lazy});
        }
    }
    return undefined;
}

}  // namespace whygpu::elf
