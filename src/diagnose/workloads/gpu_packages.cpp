#include "diagnose/workloads/gpu_packages.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/workloads/damage.hpp"
#include "diagnose/workloads/gpu_files.hpp"

namespace whygpu {
namespace {

constexpr std::size_t max_files_examined = 64;
// Reading the strings of every large file would take longer than the rest of a check.
constexpr std::size_t max_files_of_dependency = 6;
constexpr std::ptrdiff_t max_files_searched = 4;
constexpr std::uint64_t max_size_for_strings = std::uint64_t{1} << 20U;

bool suggests_gpu(std::string_view name) {
    const std::string lower = to_lower(name);
    return has_text(lower, "cuda") || has_text(lower, "gpu");
}

bool is_part_of(const Framework& framework, const PythonPackage& package) {
    const auto is_it = [&](const Distribution& it) { return it.metadata == package.metadata; };
    return std::ranges::any_of(framework.installed.owners, is_it) ||
           std::ranges::any_of(framework.installed.attachments, is_it) ||
           package.name == framework.info().native_package ||
           contains(package.modules, framework.info().name);
}

class GpuFileFinder {
public:
    GpuFileFinder(FileView& files, const Environment& environment)
        : files_(files),
          lib_(environment.base_prefix + "/lib"),
          is_conda_(environment.kind == Environment::Kind::conda) {}

    /// For a package that only came with another, the largest two stand for all.
    Strings find(const PythonPackage& package, bool is_wanted) {
        if (package.native_files.empty() || is_cpu_package(package.name) || is_cuda_runtime(package))
            return {};
        std::vector<NativeFile> candidates = package.native_files;
        std::ranges::stable_sort(candidates, std::greater(), [&](const NativeFile& it) {
            return std::pair(
                suggests_gpu(std::string_view(it.path).substr(std::min(package.site.size(), it.path.size()))),
                it.size);
        });
        candidates.resize(
            std::min(candidates.size(), is_wanted ? max_files_examined : max_files_of_dependency));

        Strings found;
        for (const NativeFile& it : candidates) {
            if (uses_gpu(it.path, 0) && (!has_text(it.path, ".libs/") || found.empty()))
                found.push_back(it.path);
            if (!is_wanted && std::ranges::count_if(found, [](const std::string& one) {
                                  return !has_text(one, ".libs/");
                              }) == 2)
                break;
            // Bindings open CUDA by name in each of their many files, and one is enough to tell.
            const bool is_among_first = &it - candidates.data() < max_files_searched;
            if (found.empty() && suggests_gpu(package.name) && is_among_first &&
                names_cuda_library(files_, it.path))
                return {it.path};
        }
        candidates.resize(std::min<std::size_t>(candidates.size(), max_files_searched));
        const NativeFile* opener =
            found.empty() ? find_if(candidates, [&](const NativeFile& it) { return opens_cuda(it.path); })
                          : nullptr;
        return opener != nullptr ? Strings{opener->path} : found;
    }

private:
    bool opens_cuda(const std::string& file) {
        const Node* node = files_.resolve(file).node;
        return node != nullptr && node->size <= max_size_for_strings && names_cuda_library(files_, file);
    }

    /// conda keeps a package's main library in the environment's lib, as it does libfaiss.
    bool uses_gpu(const std::string& file, int depth) {
        constexpr int max_depth = 2;
        if (is_gpu_file(files_, file)) return true;
        return is_conda_ && depth < max_depth &&
               std::ranges::any_of(
                   files_.elf(file).or_empty().needed,
                   [&](const std::string& it) {
                       return files_.exists(path::join(lib_, it)) &&
                              uses_gpu(path::join(lib_, it), depth + 1);
                   });
    }

    FileView& files_;
    std::string lib_;
    bool is_conda_;
};

/// What is left of a damaged file may still show what it linked.
bool was_gpu_file(FileView& files, const std::string& file) {
    return !files.lines(file, "libcuda libcudart __cudaRegisterFatBinary", LineFilter::words)
                .or_empty()
                .empty() ||
           suggests_gpu(path::name(file));
}

/// Many packages name a framework only in an extra, and leave installing it to the user.
bool runs_on(const PythonPackage& package, const PackageSet& gpu_packages,
             const PackageInventory& inventory) {
    const bool needs_one = std::ranges::any_of(
        with_dependencies(package), [&](const PythonPackage* it) { return gpu_packages.contains(it); });
    return needs_one || std::ranges::any_of(package.record->dependencies, [&](const Dependency& it) {
               return gpu_packages.contains(inventory.named(it.name)) ||
                      (it.extra.empty() && is_frameworks_package(it.name));
           });
}

GpuPackage examine(FileView& files, GpuFileFinder& finder, const PackageInventory& inventory,
                   const PythonPackage& package, bool is_asked_for) {
    GpuPackage it{&package, nullptr, known_package(package.name), extension_kind(package.name)};
    if (it.known != nullptr && !it.known->only_beside.empty() &&
        inventory.named(it.known->only_beside) == nullptr)
        it.known = nullptr;
    it.is_wanted = it.is_listed() || package.dependants.empty() || is_asked_for;
    if (it.known == nullptr || it.known->modules.empty()) it.gpu_files = finder.find(package, it.is_wanted);
    if (is_cpu_package(package.name) || is_cuda_runtime(package)) return it;
    for (const std::string& file : damaged_files(files, package)) {
        if (it.is_listed() || declares_cuda_libraries(package) || was_gpu_file(files, file))
            add_once(it.gpu_files, file);
    }
    return it;
}

void keep_those_needed_by(const PythonPackage& only, FileView& files, const PackageInventory& inventory,
                          std::vector<GpuPackage>& found) {
    PackageSet needed = with_dependencies(only);
    const GpuPackage* asked = find_if(found, [&](const GpuPackage& it) { return it.package == &only; });
    // It may leave its framework out of its requirements, or name it only in an extra.
    for (const std::string& file : asked != nullptr ? asked->gpu_files : Strings{}) {
        if (const FrameworkInfo* linked = linked_framework(files, file))
            needed.insert(inventory.owner_of_module(linked->name));
    }
    if (const KnownPackage* known = known_package(only.name))
        needed.insert(inventory.named(known->only_beside));
    std::erase_if(found, [&](const GpuPackage& it) {
        return !needed.contains(it.package) && (it.framework == nullptr || !is_part_of(*it.framework, only));
    });
}

}  // namespace

Strings GpuPackage::imports() const {
    if (framework != nullptr) return {framework->info().name};
    return known != nullptr && !known->imports.empty() ? known->imports : package->public_modules();
}

bool is_frameworks_package(const std::string& name) {
    const std::string spelled = replace_all(name, "-", "_");
    return std::ranges::any_of(all_frameworks(), [&](const FrameworkInfo& it) {
        return std::ranges::any_of(it.pip_packages,
                                   [&](const std::string& glob) { return glob_matches(glob, spelled); });
    });
}

bool declares_cuda_libraries(const PythonPackage& package) {
    return std::ranges::any_of(package.record->dependencies, [](const Dependency& it) {
        return it.name.starts_with("nvidia-") || it.name.starts_with("cuda-");
    });
}

bool is_cuda_runtime(const PythonPackage& package) {
    const auto is_library = [](const NativeFile& it) {
        return has_text(it.path, "-packages/nvidia/") && !is_extension_module(it.path);
    };
    return package.name.starts_with("nvidia-") && !package.native_files.empty() &&
           (std::ranges::all_of(package.native_files, is_library) || has_text(package.name, "cusparselt"));
}

std::vector<GpuPackage> find_gpu_packages(FileView& files, const Environment& environment,
                                          const PackageInventory& inventory,
                                          const std::vector<Framework>& frameworks,
                                          const PythonPackage* only) {
    std::vector<GpuPackage> found;
    PackageSet with_gpu_code;
    for (const Framework& framework : frameworks) {
        const PythonPackage* main = inventory.owner_of_module(framework.info().name);
        if (main != nullptr) found.push_back({main, &framework});
        for (const PythonPackage& it : inventory.all()) {
            if (is_part_of(framework, it)) with_gpu_code.insert(&it);
        }
    }

    GpuFileFinder finder(files, environment);
    std::vector<GpuPackage> others;
    for (const PythonPackage& it : inventory.all()) {
        if (with_gpu_code.contains(&it) || is_frameworks_package(it.name)) continue;
        others.push_back(examine(files, finder, inventory, it, &it == only));
        if (others.back().is_listed() || !others.back().gpu_files.empty()) with_gpu_code.insert(&it);
    }
    for (GpuPackage& it : others) {
        const bool is_front_end = it.is_wanted && !it.package->public_modules().empty() &&
                                  runs_on(*it.package, with_gpu_code, inventory);
        it.shows_gpu_use = with_gpu_code.contains(it.package) || is_front_end;
        if (it.shows_gpu_use || it.package == only) found.push_back(std::move(it));
    }
    if (only != nullptr) keep_those_needed_by(*only, files, inventory, found);
    return found;
}

}  // namespace whygpu
