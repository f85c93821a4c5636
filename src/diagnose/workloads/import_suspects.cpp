#include "diagnose/workloads/import_suspects.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/workloads/damage.hpp"
#include "python/frameworks/modules.hpp"
#include "python/imports/numpy_api.hpp"
#include "python/packages/requirement.hpp"
#include "python/packages/version_spec.hpp"

namespace whygpu {
namespace {

using FaultKind = ImportFault::Kind;

bool is_met(const PythonPackage& package, const std::string& versions) {
    return package.is_ambiguous || package.version.empty() ||
           satisfies(VersionRules::pip, package.version, versions);
}

/// The library checks cover NVIDIA's wheels, and a toolkit can take their place.
bool is_cuda_requirement(const std::string& name) {
    return (name.starts_with("nvidia-") && !name.starts_with("nvidia-ml")) || name == "cuda-toolkit";
}

class SuspectFinder {
public:
    SuspectFinder(FileView& files, const ProcessSpec& launch, const PackageInventory& inventory)
        : files_(files), launch_(launch), environment_(inventory.environment()), inventory_(inventory) {}

    void examine(const PythonPackage& package) {
        if (is_cuda_runtime(package)) return;
        for (const Pairing& pairing : pairings()) {
            if (contains(pairing.packages, package.name) && is_met(package, pairing.for_versions))
                examine(package, pairing);
        }
        for (const auto& [dependency, installed] : package.needs) {
            if (is_cuda_requirement(dependency->name) || is_known(package, dependency->name)) continue;
            if (installed == nullptr && !is_supplied(dependency->name))
                suspects.push_back({FaultKind::missing, dependency->name, &package, dependency->versions});
            if (installed != nullptr && !is_met(*installed, dependency->versions))
                suspects.push_back(
                    {FaultKind::out_of_range, dependency->name, &package, dependency->versions});
        }
        for (const std::string& name : undeclared_needs_of(package.name)) {
            if (inventory_.named(name) == nullptr && !is_supplied(name) && !is_known(package, name))
                suspects.push_back(
                    {.kind = FaultKind::missing, .culprit = name, .asker = &package, .is_undeclared = true});
        }
        if (!is_known(package, "numpy", FaultKind::known_pairing) && predates_numpy(package))
            suspects.push_back({FaultKind::numpy_abi, "numpy", &package, "<2"});
        if (std::string namesake = namesake_of(package); !namesake.empty())
            suspects.push_back({.kind = FaultKind::shadowed,
                                .culprit = package.name,
                                .asker = &package,
                                .files = {std::move(namesake)}});
        Strings damaged = damaged_files(files_, package);
        const bool is_corrupt =
            std::ranges::any_of(damaged, [&](const std::string& it) { return files_.exists(it); });
        append(damaged, absent_modules(package));
        if (!damaged.empty()) {
            suspects.push_back({.kind = FaultKind::damaged,
                                .culprit = package.name,
                                .asker = &package,
                                .files = std::move(damaged),
                                .only_lacks_files = !is_corrupt});
        }
    }

    std::vector<ImportFault> suspects;

private:
    bool is_known(const PythonPackage& asker, const std::string& culprit,
                  std::optional<FaultKind> kind = {}) const {
        return std::ranges::any_of(suspects, [&](const ImportFault& it) {
            return it.asker == &asker && it.culprit == culprit && it.kind == kind.value_or(it.kind);
        });
    }

    /// Top-level modules that were deleted by hand, and extension modules that only another Python can
    /// import.
    Strings absent_modules(const PythonPackage& package) {
        Strings absent;
        for (const NativeFile& it : package.native_files) {
            if (is_for_another_python(environment_, it.path) &&
                !find_module(files_, environment_, std::string(before(it.path, ".cpython-"))))
                absent.push_back(it.path);
        }
        if (!package.record->lists_files) return absent;
        const auto& entries = files_.list(package.site, "[A-Za-z]*");
        const auto [listed, is_new] = top_level_names_.try_emplace(package.site);
        if (is_new) {
            for (const std::string& it : entries.or_empty()) listed->second.emplace(before(it, "."));
        }
        for (const std::string& it : package.public_modules()) {
            if (entries.present() && !it.starts_with('_') &&
                !listed->second.contains(std::string(before(it, "."))))
                absent.push_back(path::join(package.site, before(it, ".")));
        }
        return absent;
    }

    /// Another package may have the same modules, as opencv-python-headless has opencv-python's.
    bool is_supplied(const std::string& name) const {
        return std::ranges::any_of(likely_modules_of(name), [&](const std::string& it) {
            return inventory_.owner_of_module(it) != nullptr;
        });
    }

    bool has_module_of(const std::string& name) const {
        return std::ranges::any_of(likely_modules_of(name), [&](const std::string& it) {
            const std::string stem = replace_all(it, ".", "/");
            return std::ranges::any_of(environment_.search_path, [&](const std::string& site) {
                return files_.is_file(path::join(site, stem + ".py")) ||
                       files_.is_file(path::join(site, stem + "/__init__.py"));
            });
        });
    }

    /// A file or package of the user's own that Python finds before one of this package's modules.
    std::string namesake_of(const PythonPackage& package) const {
        Strings directories = launch_.directories_in("PYTHONPATH");
        if (!environment_.program_directory.empty()) directories.push_back(environment_.program_directory);
        std::erase(directories, package.site);
        for (const std::string& directory : directories) {
            for (const std::string& module : package.public_modules()) {
                if (!files_.list(directory, module + ".py").or_empty().empty())
                    return path::join(directory, module + ".py");
                const bool is_listed = !files_.list(directory, module).or_empty().empty();
                if (is_listed && files_.is_file(path::join(directory, module + "/__init__.py")))
                    return path::join(directory, module);
            }
        }
        return {};
    }

    void examine(const PythonPackage& package, const Pairing& pairing) {
        if (!pairing.unless.empty() &&
            launch_.variable(before(pairing.unless, "=")) == after(pairing.unless, "="))
            return;
        for (const std::string& text : pairing.needs) {
            const PackageRequirement needed = parse_package_requirement(text);
            const auto* own = find_if(package.needs, [&](const PythonPackage::Need& it) {
                return it.dependency->name == needed.name;
            });
            const std::string own_versions = own != nullptr ? own->dependency->versions : "";
            const std::string& tested = needed.constraint.empty() ? own_versions : needed.constraint;
            const PythonPackage* installed = inventory_.named(needed.name);
            const std::string feature = pairing.fails == "import" ? "" : pairing.fails;
            // A package that checks its own requirements needs their metadata, and others only the module.
            const bool is_missing = installed == nullptr && own != nullptr &&
                                    own->dependency->extra.empty() && !is_supplied(needed.name) &&
                                    (needed.constraint.empty() || !has_module_of(needed.name));
            if (is_missing && !contains(pairing.does_without, needed.name))
                suspects.push_back({feature.empty() ? FaultKind::known_pairing : FaultKind::missing,
                                    needed.name, &package, own_versions, feature});
            // A feature survives another patch release, which conda's builds often have.
            const bool is_near =
                installed != nullptr && !feature.empty() && needed.constraint.empty() &&
                has_text(tested, Version::parse(installed->version).value_or(Version{}).series().text + ".");
            if (installed != nullptr && !is_met(*installed, tested) && !is_near)
                suspects.push_back({FaultKind::known_pairing, needed.name, &package, tested, feature});
        }
    }

    /// One build's files all use the same NumPy, so the smallest few are enough to tell.
    bool predates_numpy(const PythonPackage& package) const {
        constexpr std::size_t max_files = 8;
        constexpr std::uint64_t max_size = std::uint64_t{4} << 20U;
        const PythonPackage* numpy = inventory_.named("numpy");
        const auto* need =
            find_if(package.needs, [&](const PythonPackage::Need& it) { return it.package == numpy; });
        if (numpy == nullptr || need == nullptr || Version::parse(numpy->version) < Version::of(2, 0) ||
            !satisfies(VersionRules::pip, "1.26.4", need->dependency->versions))
            return false;
        std::vector<NativeFile> modules =
            filter(package.native_files, [](const NativeFile& it) { return is_extension_module(it.path); });
        std::ranges::stable_sort(modules, {}, &NativeFile::size);
        // OpenCV has only one, which is large.
        while (modules.size() > max_files || (modules.size() > 1 && modules.back().size > max_size))
            modules.pop_back();
        const NativeFile* user =
            find_if(modules, [&](const NativeFile& it) { return uses_numpy_api(files_, it.path); });
        return user != nullptr && is_built_for_numpy_1(files_, user->path);
    }

    FileView& files_;
    const ProcessSpec& launch_;
    const Environment& environment_;
    const PackageInventory& inventory_;
    std::map<std::string, std::set<std::string>> top_level_names_;  ///< By site.
};

}  // namespace

std::vector<ImportFault> find_import_suspects(FileView& files, const ProcessSpec& launch,
                                              const PackageInventory& inventory, const PackageSet& packages) {
    SuspectFinder finder(files, launch, inventory);
    for (const PythonPackage& it : inventory.all()) {
        if (packages.contains(&it)) finder.examine(it);
    }
    return std::move(finder.suspects);
}

}  // namespace whygpu
