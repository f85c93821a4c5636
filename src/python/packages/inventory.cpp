#include "python/packages/inventory.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "python/packages/metadata.hpp"
#include "python/packages/requirement.hpp"
#include "python/packages/version_spec.hpp"

namespace whygpu {
namespace {

template <class Neighbours>
PackageSet reachable_from(const PythonPackage& package, const Neighbours& neighbours) {
    PackageSet found{&package};
    for (std::vector<const PythonPackage*> pending{&package}; !pending.empty();) {
        const PythonPackage* next = pending.back();
        pending.pop_back();
        for (const PythonPackage* it : neighbours(*next)) {
            if (it != nullptr && found.insert(it).second) pending.push_back(it);
        }
    }
    return found;
}

}  // namespace

Strings PythonPackage::public_modules() const {
    static const Strings strays =
        words("benchmark benchmarks bin build doc docs example examples scripts setup test tests tools");
    constexpr std::size_t most = 3;
    const Strings name_words = words(name, "-");
    Strings named = filter(modules, [&](const std::string& it) {
        return normalised_package_name(it) == name || to_lower(it) == name_words.front();
    });
    if (!named.empty()) return named;
    named = filter(modules,
                   [](const std::string& it) { return !has_text('.' + it, "._") && !contains(strays, it); });
    named.resize(std::min(named.size(), most));
    return named;
}

PackageInventory::PackageInventory(FileView& files, const Environment& environment)
    : files_(files), environment_(environment) {
    for (const std::string& site : environment.search_path) read_site(site);
    for (PythonPackage& package : packages_) {
        if (!package.record->lists_files) find_native_files(package);
        for (const std::string& module : package.modules) {
            // NVIDIA's wheels all list nvidia/__init__.py.
            const auto [entry, is_new] = by_module_.emplace(module, &package);
            if (!is_new && normalised_package_name(module) == package.name) entry->second = &package;
        }
    }
    for (const std::string& site : environment.search_path) {
        if (site.ends_with("-packages") && gap_.empty()) add_unrecorded_packages(site);
    }
    for (PythonPackage& package : packages_) link(package, "");
}

void PackageInventory::read_site(const std::string& site) {
    const auto& listed = files_.list(site, "*.*-info");
    if (listed.unknown()) gap_ = listed.reason();
    for (const std::string& entry : listed.or_empty()) {
        const std::string metadata = path::join(site, entry);
        // pip puts a tilde in front of what it is removing.
        if (entry.starts_with('~')) continue;
        const auto& record = files_.package(metadata, environment_.version.text);
        if (record.unknown()) gap_ = record.reason();
        if (record.present() && !record->name.empty()) add(*record, site, metadata);
    }
}

void PackageInventory::add(const PackageRecord& record, const std::string& site,
                           const std::string& metadata) {
    PythonPackage package{record.name,    record.version,      site,   metadata,
                          record.modules, record.native_files, &record};
    for (NativeFile& file : package.native_files) {
        file.path = path::join(site, file.path);
        if (has_text(file.path, "/../")) file.path = files_.tidy(file.path);
    }
    const auto known = by_name_.find(record.name);
    if (known == by_name_.end()) {
        by_name_[record.name] = &packages_.emplace_back(std::move(package));
    } else if (PythonPackage& first = *known->second;
               first.site == site && first.version != package.version) {
        if (std::is_lt(compare_versions(VersionRules::pip, first.version, package.version)))
            first = std::move(package);
        first.is_ambiguous = true;
    }
}

/// An editable install's modules are in its checkout.
void PackageInventory::find_native_files(PythonPackage& package) {
    const std::string recorded_site = package.site;
    for (const std::string& module : package.modules) {
        Strings sites = environment_.search_path;
        for (const std::string& it : environment_.startup.editable_packages) {
            if (path::name(it) == module) sites.push_back(path::parent(it));
        }
        // Extension modules that are built in place lie beside the package.
        sites.push_back(package.site);
        for (const std::string& site : sites) {
            Strings found = files_.expand(site, module + ".*so");
            const std::string directory = path::join(site, module);
            const bool is_here = !found.empty() || files_.is_file(directory + "/__init__.py");
            if (!is_here) continue;
            for (const std::string& below : {directory, directory + ".libs"}) {
                for (const std::string& it : files_.native_files(below).or_empty())
                    found.push_back(path::join(below, it));
            }
            for (std::string& file : found) {
                if (!contains(package.native_files, file, &NativeFile::path))
                    package.native_files.push_back({std::move(file)});
            }
            if (package.site == recorded_site) package.site = site;
            break;
        }
    }
}

/// Some of conda's packages have no metadata for pip, and people copy modules by hand.
void PackageInventory::add_unrecorded_packages(const std::string& site) {
    static const PackageRecord no_record;
    for (const std::string& entry : files_.list(site, "[A-Za-z]*").or_empty()) {
        const std::string module(before(entry, "."));
        const auto next = by_module_.lower_bound(module);
        const bool is_claimed = next != by_module_.end() && before(next->first, ".") == module;
        if (is_claimed || has_text(module, "-") || (module != entry && !is_native_file(entry))) continue;

        PythonPackage package{
            .name = normalised_package_name(module), .site = site, .modules = {module}, .record = &no_record};
        if (by_name_.contains(package.name)) continue;
        find_native_files(package);
        if (package.native_files.empty()) continue;
        const auto conda =
            conda_packages(files_, environment_.base_prefix, join(words(package.name, "-"), "[-_]"));
        if (!conda.empty()) package.version = conda.front().version;
        PythonPackage& added = packages_.emplace_back(std::move(package));
        by_name_[added.name] = &added;
        by_module_[module] = &added;
    }
}

void PackageInventory::link(PythonPackage& package, const std::string& extra) {
    constexpr std::size_t max_extras = 100;
    std::set<std::string>& linked = linked_extras_[&package];
    if (linked.size() > max_extras || !linked.insert(extra).second) return;
    for (const Dependency& dependency : package.record->dependencies) {
        if (dependency.extra != extra) continue;
        const auto found = by_name_.find(dependency.name);
        PythonPackage* needed = found != by_name_.end() ? found->second : nullptr;
        if (needed != &package) package.needs.push_back({&dependency, needed});
        if (needed == nullptr) continue;
        if (needed != &package) add_once(needed->dependants, &package);
        for (const std::string& asked : dependency.extras) link(*needed, asked);
    }
}

const PythonPackage* PackageInventory::named(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? found->second : nullptr;
}

const PythonPackage* PackageInventory::owner_of_module(std::string_view module) const {
    while (true) {
        if (const auto found = by_module_.find(module); found != by_module_.end()) return found->second;
        if (!has_text(module, ".")) return nullptr;
        module = module.substr(0, module.rfind('.'));
    }
}

std::vector<std::pair<const PythonPackage*, std::string>> PackageInventory::holders_of(
    std::string_view file_name) const {
    std::vector<std::pair<const PythonPackage*, std::string>> holders;
    const std::string ending = "/" + std::string(file_name);
    for (const PythonPackage& package : packages_) {
        for (const NativeFile& file : package.native_files) {
            if (file.path.ends_with(ending)) holders.emplace_back(&package, file.path);
        }
    }
    return holders;
}

bool is_from_conda(FileView& files, const PythonPackage& package) {
    if (package.metadata.empty()) return !package.version.empty();
    return contains(files.lines(package.metadata + "/INSTALLER").or_empty(), "conda");
}

PackageSet with_dependencies(const PythonPackage& package) {
    return reachable_from(
        package, [](const PythonPackage& it) { return transform(it.needs, &PythonPackage::Need::package); });
}

PackageSet with_dependants(const PythonPackage& package) {
    return reachable_from(package, [](const PythonPackage& it) { return it.dependants; });
}

}  // namespace whygpu
