#include "elf/symbols.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace whygpu::elf {
namespace {

constexpr std::uint16_t hidden_version = 0x8000;
constexpr std::uint16_t version_mask = 0x7FFF;
// Real chains hold a few entries; a corrupt one may never end.
constexpr int max_chain_length = 4096;
constexpr std::size_t max_imports = 1'000'000;
constexpr std::size_t max_symbol_length = 512;

std::uint32_t sysv_hash(std::string_view name) {
    std::uint32_t hash = 0;
    for (const char c : name) {
        hash = (hash << 4U) + static_cast<unsigned char>(c);
        hash = (hash ^ ((hash & 0xF0000000U) >> 24U)) & 0x0FFFFFFFU;
    }
    return hash;
}

bool is_required_import(const Elf64_Sym& symbol) {
    return symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL && symbol.st_name != 0;
}

}  // namespace

Wanted::Wanted(std::string_view symbol, std::string_view symbol_version)
    : name(symbol), version(symbol_version) {
    // hash * 33 + byte, four bytes at a time: C++ names are long, and each step waits for the one before.
    const auto byte = [&](std::size_t i) -> std::uint32_t { return static_cast<unsigned char>(name[i]); };
    std::uint32_t hash = 5381;
    std::size_t i = 0;
    for (; i + 4 <= name.size(); i += 4) {
        hash = (hash * 1185921) + (byte(i) * 35937) + (byte(i + 1) * 1089) + (byte(i + 2) * 33) + byte(i + 3);
    }
    for (; i < name.size(); ++i) hash = (hash * 33) + byte(i);
    gnu_hash = hash;
}

SymbolTable::SymbolTable(const Image& image)
    : image_(image),
      symbols_(image.table(DT_SYMTAB)),
      symbol_versions_(image.table(DT_VERSYM)),
      defines_versions_(image.dynamic(DT_VERDEF).has_value()) {
    for (const auto& versions : {image.versions_defined(), image.versions_needed()}) {
        for (const SymbolVersion& version : versions) {
            const std::size_t index = version.index & version_mask;
            if (index <= VER_NDX_GLOBAL) continue;
            version_names_.resize(std::max(version_names_.size(), index + 1));
            version_names_[index] = version.name;
        }
    }

    const Bytes table = image.table(DT_GNU_HASH);
    gnu_hash_ = table.read<GnuHash>(0);
    if (gnu_hash_) {
        bloom_ = table.slice(sizeof(GnuHash), std::uint64_t{8} * gnu_hash_->bloom_size);
        buckets_ = table.slice(sizeof(GnuHash) + bloom_.size(), std::uint64_t{4} * gnu_hash_->bucket_count);
        chains_ = table.slice(sizeof(GnuHash) + bloom_.size() + buckets_.size());
    } else {
        const Bytes sysv = image.table(DT_HASH);
        buckets_ = sysv.slice(8, std::uint64_t{4} * sysv.element<std::uint32_t>(0).value_or(0));
        chains_ =
            sysv.slice(8 + buckets_.size(), std::uint64_t{4} * sysv.element<std::uint32_t>(1).value_or(0));
    }
}

template <class Accept>
std::optional<std::uint64_t> SymbolTable::find_by_gnu_hash(std::uint32_t hash, Accept accept) const {
    if (!gnu_hash_ || buckets_.size() < 4) return std::nullopt;
    const GnuHash& table = *gnu_hash_;
    const auto word = bloom_.element<std::uint64_t>((hash / 64) & (table.bloom_size - 1)).value_or(0);
    const std::uint32_t second_hash = hash >> (table.bloom_shift % 32);
    if (((word >> (hash % 64)) & (word >> (second_hash % 64)) & 1U) == 0) return std::nullopt;

    std::uint64_t index = buckets_.element<std::uint32_t>(hash % table.bucket_count).value_or(0);
    if (index == 0 || index < table.first_hashed) return std::nullopt;
    for (int steps = 0; steps < max_chain_length; ++steps, ++index) {
        const auto link = chains_.element<std::uint32_t>(index - table.first_hashed);
        if (!link) break;
        if ((*link | 1U) == (hash | 1U) && accept(index)) return index;
        if ((*link & 1U) != 0) break;
    }
    return std::nullopt;
}

std::optional<std::uint64_t> SymbolTable::find_by_sysv_hash(const Wanted& wanted) const {
    if (buckets_.size() < 4) return std::nullopt;
    auto index = buckets_.element<std::uint32_t>(sysv_hash(wanted.name) % (buckets_.size() / 4));
    for (int steps = 0; index && *index != STN_UNDEF && steps < max_chain_length; ++steps) {
        if (is_definition_of(*index, wanted.name) && has_version(*index, wanted.version)) return *index;
        index = chains_.element<std::uint32_t>(*index);
    }
    return std::nullopt;
}

std::optional<Elf64_Sym> SymbolTable::find(const Wanted& wanted) const {
    const auto matches = [&](std::uint64_t i) {
        return is_definition_of(i, wanted.name) && has_version(i, wanted.version);
    };
    const auto index = gnu_hash_ ? find_by_gnu_hash(wanted.gnu_hash, matches) : find_by_sysv_hash(wanted);
    return index ? symbols_.element<Elf64_Sym>(*index) : std::nullopt;
}

// The stored 31 bits of hash stand for the name. Comparing names would read a page of a 100 MB string table
// for each symbol, and a collision can only hide an undefined symbol, never invent one.
bool SymbolTable::provides(const Wanted& wanted) const {
    if (!gnu_hash_) return find_by_sysv_hash(wanted).has_value();
    return find_by_gnu_hash(wanted.gnu_hash, [&](std::uint64_t i) { return has_version(i, wanted.version); })
        .has_value();
}

bool SymbolTable::is_definition_of(std::uint64_t index, std::string_view name) const {
    const auto symbol = symbols_.element<Elf64_Sym>(index);
    return symbol && symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           image_.string(symbol->st_name) == name;
}

// glibc's rule: a definition without a version serves any request, and a request without one takes the
// default version or the oldest.
bool SymbolTable::has_version(std::uint64_t index, std::string_view wanted) const {
    if (!defines_versions_) return true;
    const auto version = symbol_versions_.element<std::uint16_t>(index).value_or(VER_NDX_GLOBAL);
    const std::string_view name = version_name(version);
    const bool hidden = (version & hidden_version) != 0;
    return wanted.empty() ? !hidden || (version & version_mask) <= 2
                          : name == wanted || (name.empty() && !hidden);
}

std::string_view SymbolTable::version_name(std::uint16_t index) const {
    index &= version_mask;
    return index < version_names_.size() ? version_names_[index] : std::string_view();
}

std::vector<std::uint64_t> SymbolTable::imports() const {
    // Imports precede the hashed symbols, except that a table that hashes nothing does not count them.
    std::uint64_t end = gnu_hash_ ? gnu_hash_->first_hashed : chains_.size() / 4;
    if (end <= 1) end = image_.section(".dynsym").or_empty().size() / sizeof(Elf64_Sym);

    std::vector<std::uint64_t> indices;
    for (std::uint64_t index = 1; index < end && indices.size() < max_imports; ++index) {
        const auto symbol = symbols_.element<Elf64_Sym>(index);
        if (!symbol) break;
        if (!is_required_import(*symbol)) continue;
        indices.push_back(index);
        image_.prefetch_string(symbol->st_name);
    }
    return indices;
}

Wanted SymbolTable::import_at(std::uint64_t index) const {
    return Wanted(image_.string(symbols_.element<Elf64_Sym>(index).value_or(Elf64_Sym{}).st_name),
                  version_name(symbol_versions_.element<std::uint16_t>(index).value_or(0)));
}

BindResult SymbolTable::bind(std::span<const SymbolTable* const> scope) const {
    BindResult result{std::vector<bool>(scope.size()), {}};
    std::vector<std::size_t> order(scope.size());
    std::iota(order.begin(), order.end(), 0);

    std::vector<std::uint64_t> missing;
    for (const std::uint64_t index : imports()) {
        const Wanted wanted = import_at(index);
        const auto provider =
            std::ranges::find_if(order, [&](std::size_t i) { return scope[i]->provides(wanted); });
        if (provider == order.end()) {
            missing.push_back(index);
            continue;
        }
        result.provided[*provider] = true;
        // Any provider will do, and the last one is the likeliest to have the next symbol too.
        std::rotate(order.begin(), provider, provider + 1);
    }
    if (!missing.empty()) result.undefined = describe_referenced(missing);
    return result;
}

// The loader looks up only what a relocation refers to, so a symbol that is merely listed does no harm.
std::vector<UndefinedSymbol> SymbolTable::describe_referenced(
    const std::vector<std::uint64_t>& missing) const {
    std::map<std::uint64_t, bool> only_called;
    const auto scan = [&](std::int64_t table, std::int64_t size, bool is_call) {
        const Bytes relocations = image_.table(table).slice(0, image_.dynamic(size).value_or(0));
        for (std::uint64_t i = 0; const auto relocation = relocations.element<Elf64_Rela>(i); ++i) {
            const std::uint64_t index = ELF64_R_SYM(relocation->r_info);
            if (std::ranges::binary_search(missing, index)) only_called.try_emplace(index, is_call);
        }
    };
    scan(DT_RELA, DT_RELASZ, false);
    scan(DT_JMPREL, DT_PLTRELSZ, true);

    std::vector<UndefinedSymbol> undefined;
    for (const bool lazy : {false, true}) {
        for (const auto& [index, is_call] : only_called) {
            if (is_call != lazy || undefined.size() == max_undefined) continue;
            const Wanted wanted = import_at(index);
            undefined.push_back({std::string(wanted.name.substr(0, max_symbol_length)),
                                 std::string(wanted.version.substr(0, max_symbol_length)), lazy});
        }
    }
    return undefined;
}

}  // namespace whygpu::elf
