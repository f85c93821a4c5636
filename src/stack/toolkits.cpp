#include "stack/toolkits.hpp"

#include <algorithm>

#include "frameworks/library.hpp"
#include "python/discovery.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu {
namespace {

using Origin = Toolkit::Origin;

/// libcudart is the one library whose full file name follows the toolkit's version.
std::optional<Version> cuda_version_in(FileView& files, const Toolkit& toolkit) {
    for (const std::string& folder : toolkit.folders) {
        for (const std::string& cudart : files.expand(folder, "libcudart.so.*")) {
            const LibraryIdentity identity = identify_library(files, cudart);
            if (identity.version) return identity.version->series();
            // Up to 10.2 the SONAME has the minor version too.
            auto interface = Version::parse(after(identity.soname, ".so."));
            if (interface && interface->major < 11) return interface;
        }
    }
    return Version::parse(after(path::name(toolkit.root), "cuda-"));
}

class Collector {
public:
    explicit Collector(FileView& files) : files_(files) {}

    void add(Origin origin, const std::string& root, const Strings& patterns,
             bool holds_other_libraries = false) {
        // What `whygpu fix` put beside another environment goes when that repair is undone.
        const bool is_anothers = origin != Origin::this_environment && has_text(root, "-cuda-") &&
                                 files_.exists(root.substr(0, root.rfind("-cuda-")) + "/.whygpu");
        if (is_anothers) return;
        Toolkit toolkit{origin, files_.real(root), {}, {}, holds_other_libraries};
        for (const std::string& pattern : patterns) {
            for (const std::string& folder : files_.expand(toolkit.root, pattern)) {
                const bool is_relevant = origin == Origin::this_environment ||
                                         !files_.list(folder, "lib[cn][uvc]*.so.*").or_empty().empty();
                if (!is_relevant || contains(seen_, files_.real(folder))) continue;
                seen_.push_back(files_.real(folder));
                toolkit.folders.push_back(folder);
            }
        }
        if (toolkit.folders.empty()) return;
        toolkit.cuda = cuda_version_in(files_, toolkit);
        toolkits_.push_back(std::move(toolkit));
    }

    /// NVIDIA's own layouts: an installed toolkit, or an unpacked cuDNN archive.
    void add_toolkit(Origin origin, const std::string& root) {
        if (!root.starts_with('/') || root == "/usr" || root == "/") return;
        add(origin, root, {"lib64", "lib", "targets/*/lib", "extras/CUPTI/lib64", "cuda/lib64"},
            files_.is_folder(root + "/conda-meta"));
    }

    std::vector<Toolkit> take() && { return std::move(toolkits_); }

private:
    FileView& files_;
    std::vector<Toolkit> toolkits_;
    Strings seen_;
};

std::vector<Toolkit> find_toolkits(FileView& files, const Launch& launch, const Environment* environment,
                                   const Strings& named) {
    Collector collector(files);
    if (environment != nullptr) {
        for (const std::string& site : environment->search_path)
            collector.add(Origin::this_environment, site, {"nvidia/*/lib"});
        if (files.is_folder(environment->base_prefix + "/conda-meta")) {
            collector.add(Origin::this_environment, environment->base_prefix, {"lib"}, true);
        }
        // What `whygpu fix` installs beside an environment, or inside it.
        for (const std::string& home :
             {files.real(environment->prefix), files.real(environment->user_site)}) {
            if (!files.is_folder(home)) continue;
            Strings prefixes = files.expand(home, "cuda-[0-9]*");
            for (const std::string& it : files.expand(path::parent(home), "*-cuda-[0-9]*")) {
                if (it.starts_with(home + "-cuda-")) prefixes.push_back(it);
            }
            for (const std::string& it : prefixes) collector.add(Origin::this_environment, it, {"lib"}, true);
        }
    }

    Strings system{launch.variable_or_empty("CUDA_HOME"), launch.variable_or_empty("CUDA_PATH"),
                   path::parent(path::parent(files.real(find_program(files, launch, "nvcc")))),
                   "/usr/local/cuda", "/usr/lib/cuda"};
    // Clusters keep one folder for each version, as in /apps/cuda/11.8.
    if (const std::string parent = path::parent(system.front()); to_lower(path::name(parent)) == "cuda")
        append(system, files.expand(parent, "[0-9]*"));
    append(system, named);
    append(system, files.expand("/usr/local", "cud[an]*"));
    // Its nvcc and its lib64 are mostly links into a toolkit that has a better name.
    std::ranges::stable_partition(system, [](const std::string& root) { return root != "/usr/local"; });
    append(system, files.search("/opt", "*cud[an]*").or_empty());
    const std::string home = launch.variable_or_empty("HOME");
    for (const std::string& root : system)
        collector.add_toolkit(path::is_within(root, home) ? Origin::home : Origin::system, root);
    if (home != "/") {
        for (const std::string& root : files.search(home, "*cud[an]*").or_empty())
            collector.add_toolkit(Origin::home, root);
    }

    for (const char* folder : {"lib/x86_64-linux-gnu", "lib64"}) {
        if (!files.list(path::join("/usr", folder), "libcud[an][rn]*.so.*").or_empty().empty())
            collector.add(Origin::system, "/usr", {folder}, true);
    }

    std::vector<KnownEnvironment> others = known_environments(files, launch);
    others.resize(std::min(others.size(), ToolkitFinder::max_environments));
    for (const KnownEnvironment& other : others) {
        collector.add(Origin::other_environment, other.prefix, {"lib"}, true);
        collector.add(Origin::other_environment, other.prefix, {"lib/python3.*/site-packages/nvidia/*/lib"});
    }
    for (const std::string& root : conda_roots(files, launch)) {
        for (const char* pattern : {"pkgs/cud[an]*", "pkgs/libcu[!r]*", "pkgs/libcurand*"}) {
            for (const std::string& package : files.expand(root, pattern))
                collector.add(Origin::package_cache, package, {"lib"});
        }
    }
    std::vector<Toolkit> toolkits = std::move(collector).take();
    std::ranges::stable_sort(toolkits, {}, &Toolkit::origin);
    return toolkits;
}

}  // namespace

bool Toolkit::borrows(FileView& files, const std::string& file) const {
    return holds_other_libraries && !path::is_within(files.real(file), root) &&
           !has_text(files.real(file), "/pkgs/");
}

const std::vector<Toolkit>& ToolkitFinder::all() {
    if (!toolkits_) toolkits_ = find_toolkits(files_, launch_, environment_, named_);
    return *toolkits_;
}

std::vector<LocatedLibrary> ToolkitFinder::locate(const Strings& names, const std::optional<Version>& cuda,
                                                  const std::optional<Version>& cudnn,
                                                  const Strings& except) {
    const auto suits = [&](const Toolkit& toolkit, const std::string& file) {
        const std::string name = path::name(file);
        const ElfSummary& elf = files_.elf(file).or_empty();
        if (elf.soname != name || elf.defect != ElfSummary::Defect::none ||
            contains(except, files_.real(file)))
            return false;
        if (toolkit.origin != Origin::this_environment && toolkit.borrows(files_, file)) return false;
        if (library_kind(name) == nullptr) return true;
        const LibraryIdentity identity = identify_library(files_, file);
        if (name.starts_with("libcudnn") && cudnn && identity.version && *identity.version < *cudnn)
            return false;
        const auto built_for = identity.built_for_cuda ? identity.built_for_cuda : toolkit.cuda;
        return !cuda || !built_for || built_for->major == cuda->major;
    };

    std::vector<LocatedLibrary> located;
    while (true) {
        std::vector<LocatedLibrary> best;
        for (const Toolkit& toolkit : all()) {
            std::vector<LocatedLibrary> here;
            for (const std::string& name : names) {
                if (contains(located, name, &LocatedLibrary::name)) continue;
                const std::string* folder = first_where(
                    toolkit.folders, [&](const auto& it) { return suits(toolkit, path::join(it, name)); });
                if (folder != nullptr) here.push_back({name, path::join(*folder, name), &toolkit});
            }
            if (here.size() > best.size()) best = std::move(here);
        }
        if (best.empty()) return located;
        append(located, std::move(best));
    }
}

}  // namespace whygpu
