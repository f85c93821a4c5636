#include "plan/supply.hpp"

#include <algorithm>
#include <array>

#include "plan/commands.hpp"
#include "plan/other_build.hpp"
#include "plan/restore.hpp"
#include "plan/runtime.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu::plan {
namespace {

class Supplier {
public:
    Supplier(const FrameworkSubject& subject, const Strings& names)
        : subject_(subject), files_(subject.files) {
        for (const std::string& name : names) {
            // cuDNN's parts must all be of one release, so they come together.
            const Library* cudnn = name.starts_with("libcudnn_") ? subject.loads.find("cudnn") : nullptr;
            add_once(names_, cudnn != nullptr ? cudnn->name : name);
        }
        asked_ = names;
    }

    std::vector<Fix> fixes() const {
        const auto& cuda = subject_.installed().cuda;
        if (cuda && !subject_.hardware.may_run(*cuda) && needs_gpu_library()) {
            std::vector<Fix> fixes = build_for_installed_toolkit(subject_);
            return fixes.empty() ? build_for_this_machine(subject_) : fixes;
        }
        const auto restored = restore_from_packages(subject_, asked_);
        std::vector<Fix> fixes;
        const auto located = locate();
        const bool all_located = located.size() == names_.size();
        if (all_located && !is_outranked()) fixes.push_back(connect(located));
        const auto is_ours = [](const LocatedLibrary& it) {
            return it.toolkit->origin == Toolkit::Origin::this_environment;
        };
        const bool nothing_to_fetch = !fixes.empty() && std::ranges::all_of(located, is_ours);

        if (needs_gpu_library() && !restored && !nothing_to_fetch) append(fixes, install());
        for (Fix& fix : fixes) {
            const Strings first = set_aside(files_, blockers());
            fix.commands.insert(fix.commands.begin(), first.begin(), first.end());
        }
        if (restored) fixes.insert(fixes.begin(), *restored);
        if (!restored && !all_located && needs_gpu_library() && !only_cudnn() && !has_own_wheels())
            append(fixes, build_for_installed_toolkit(subject_));
        return fixes;
    }

private:
    bool needs_gpu_library() const { return std::ranges::any_of(names_, library_kind); }
    bool only_cudnn() const {
        return std::ranges::all_of(names_, [](const auto& it) { return it.starts_with("libcudnn"); });
    }
    const std::string& prefix() const { return subject_.python().base_prefix; }
    /// A conda environment that the user may add to.
    bool is_conda() const {
        return subject_.python().kind == Environment::Kind::conda &&
               files_.access(prefix() + "/lib").or_empty().write;
    }

    /// pip can bring this build's CUDA libraries.
    bool has_own_wheels() const {
        const Installation& it = subject_.installed();
        if (!it.conda.empty() || it.owners.empty()) return false;
        return !files_.lines(it.owners.front().metadata + "/METADATA", "Requires-Dist: nvidia-")
                    .or_empty()
                    .empty();
    }

    /// The environment's own lib folder, if the loader looks there for all of these with nothing activated.
    bool conda_lib_is_searched() const {
        const std::string lib = files_.real(prefix() + "/lib");
        const auto searches_it = [&](const std::string& name) {
            const Library* library = subject_.loads.named(name);
            return library != nullptr &&
                   std::ranges::any_of(library->resolution.steps, [&](const SearchStep& step) {
                       return step.via != Via::ld_library_path && files_.real(step.place) == lib;
                   });
        };
        return is_conda() && std::ranges::all_of(names_, searches_it);
    }

    /// The user's own renamed or broken files, which might still come first.
    Strings blockers() const {
        Strings paths;
        for (const std::string& name : asked_) {
            const Library* library = subject_.loads.named(name);
            if (library == nullptr || library->path.empty() || is_system_file(subject_, library->path))
                continue;
            const bool is_junk = library->is_renamed() || files_.elf(library->path).or_empty().soname.empty();
            if (is_junk) paths.push_back(library->path);
        }
        return paths;
    }

    /// Whether a sound but unsuitable copy would still come before anything on LD_LIBRARY_PATH.
    bool is_outranked() const {
        return std::ranges::any_of(names_, [&](const std::string& name) {
            const Library* library = subject_.loads.named(name);
            if (library == nullptr || contains(blockers(), library->path)) return false;
            return contains(std::array{Via::rpath, Via::preload, Via::full_path}, library->resolution.via);
        });
    }

    std::vector<LocatedLibrary> locate() const {
        const Installation& it = subject_.installed();
        auto located = subject_.toolkits.locate(names_, it.cuda, it.cudnn);
        // The very file that is failing is no cure.
        std::erase_if(located, [&](const LocatedLibrary& candidate) {
            const Library* current = subject_.loads.named(candidate.name);
            return current != nullptr && !current->path.empty() &&
                   files_.real(current->path) == files_.real(candidate.path);
        });
        return located;
    }

    /// A link's $ORIGIN is the folder of the link, so what it needs must be linked beside it.
    Strings with_dependencies(const std::vector<LocatedLibrary>& located) const {
        Strings paths = collect(located, &LocatedLibrary::path);
        for (std::size_t i = 0; i < paths.size(); ++i) {
            const std::string folder = path::parent(paths[i]);
            const std::string name = path::name(paths[i]);
            if (name.starts_with("libcudnn.")) {
                for (const auto& part :
                     files_.expand(folder, "libcudnn_*.so." + std::string(after(name, ".so."))))
                    add_once(paths, part);
            }
            for (const std::string& needed : files_.elf(paths[i]).or_empty().needed) {
                if (library_kind(needed) != nullptr && files_.is_file(path::join(folder, needed)))
                    add_once(paths, path::join(folder, needed));
            }
        }
        return paths;
    }

    Fix connect(const std::vector<LocatedLibrary>& located) const {
        Strings folders;
        for (const LocatedLibrary& library : located) add_once(folders, path::parent(library.path));
        const auto is_crowded = [](const LocatedLibrary& it) { return it.toolkit->holds_other_libraries; };
        const auto is_wheel = [](const LocatedLibrary& it) { return has_text(it.path, "/nvidia/"); };
        const auto is_present = [&](const std::string& name) {
            return files_.node(prefix() + "/lib/" + name).present() &&
                   !contains(blockers(), prefix() + "/lib/" + name);
        };

        const bool into_environment = conda_lib_is_searched() && std::ranges::none_of(located, is_wheel) &&
                                      std::ranges::none_of(names_, is_present);
        if (!into_environment && std::ranges::none_of(located, is_crowded)) {
            return {{"fix.connect_by_path", {{"folders", folders}}},
                    {command::prepend_to_path("LD_LIBRARY_PATH", folders)}};
        }

        const std::string target =
            into_environment
                ? prefix() + "/lib"
                : command::in_home(subject_, ".local/lib/cuda-" +
                                                 subject_.installed().cuda.value_or(Version{}).series().text);
        Strings link{"ln", into_environment ? "-s" : "-sf"};
        for (const std::string& file : with_dependencies(located)) {
            if (!into_environment || !is_present(path::name(file))) link.push_back(file);
        }
        link.push_back(target + "/");
        if (into_environment) return {{"fix.connect_by_link", {{"folders", folders}}}, {command::line(link)}};
        return {{"fix.connect_by_path", {{"folders", folders}}},
                {command::line({"mkdir", "-p", target}), command::line(link),
                 command::prepend_to_path("LD_LIBRARY_PATH", {target})}};
    }

    /// TensorFlow 2.16.1 and 2.21 leave some of their own wheels out of their run path.
    Strings forgotten_wheel_folders() const {
        Strings folders;
        for (const std::string& name : names_) {
            const Library* library = subject_.loads.named(name);
            if (library == nullptr || !subject_.framework.is("tensorflow")) continue;
            const ElfSummary& asker = files_.elf(library->resolution.needed_by).or_empty();
            const std::string folder = "nvidia/" + library->kind->wheel + "/lib";
            if (!has_text(asker.runpath + asker.rpath, folder))
                add_once(folders, path::join(subject_.installed().site(), folder));
        }
        return folders;
    }

    std::vector<Fix> install() const {
        const Installation& it = subject_.installed();
        if (!it.cuda) return {};
        if (has_own_wheels()) {
            const std::string extra = subject_.framework.is("tensorflow") ? "[and-cuda]" : "";
            const std::string requirement = it.owners.front().name + extra + "==" + it.owners.front().version;
            Fix fix{"fix.install_wheels", {command::pip(subject_, "install", {requirement})}};
            if (const Strings folders = forgotten_wheel_folders(); !folders.empty())
                fix.commands.push_back(command::prepend_to_path("LD_LIBRARY_PATH", folders));
            return {command::for_owner(subject_, fix)};
        }

        const std::string target =
            is_conda() ? prefix() : command::in_home(subject_, "cuda-" + it.cuda->text + "-runtime");
        const auto conda = conda_install_runtime(subject_, target, is_conda(), {*it.cuda, names_, it.cudnn});
        if (conda && (is_conda() || command::conda_program(subject_))) {
            const std::string what = only_cudnn() ? "cuDNN" : "CUDA " + it.cuda->text;
            Fix fix{{is_conda() ? "fix.install_inside" : "fix.install_beside", {{"what", what}}}, {*conda}};
            if (!conda_lib_is_searched())
                fix.commands.push_back(command::prepend_to_path("LD_LIBRARY_PATH", {target + "/lib"}));
            return {fix};
        }

        if (!only_cudnn()) return {unpack_installer(subject_, *it.cuda)};
        const std::string folder = command::in_home(subject_, "cudnn-for-cuda-" + it.cuda->text);
        return {{{"fix.unpack_cudnn",
                  {{"cudnn", it.cudnn ? it.cudnn->text : std::string(after(names_.front(), ".so."))},
                   {"cuda", *it.cuda}}},
                 {command::line({"mkdir", "-p", folder}),
                  "tar -xf cudnn-*linux* --strip-components=1 -C " + command::line({folder}),
                  command::prepend_to_path("LD_LIBRARY_PATH", {folder + "/lib64", folder + "/lib"})}}};
    }

    const FrameworkSubject& subject_;
    FileView& files_;
    Strings asked_;
    Strings names_;
};

}  // namespace

std::vector<Fix> supply_libraries(const FrameworkSubject& subject, const Strings& names) {
    return Supplier(subject, names).fixes();
}

Fix drop_folder(const Subject& subject, const std::string& folder) {
    return {{"fix.drop_folder", {{"folder", folder}}}, {command::drop_from_library_path(subject, folder)}};
}

Strings set_aside(FileView& files, const Strings& paths) {
    Strings commands;
    Strings remove{"rm"};
    for (const std::string& file : paths) {
        if (files.node(file).or_empty().kind == Node::Kind::link) {
            remove.push_back(file);
        } else {
            // A name that does not start with "lib" is one that ldconfig ignores too.
            commands.push_back(
                command::line({"mv", file, path::join(path::parent(file), "set-aside-" + path::name(file))}));
        }
    }
    if (remove.size() > 1) commands.push_back(command::line(remove));
    return commands;
}

bool is_system_file(const Subject& subject, const std::string& path) {
    const std::string folder = subject.files.real(path::parent(path));
    if (!subject.files.access(folder).or_empty().write) return true;
    const bool is_own = subject.environment != nullptr &&
                        subject.environment->kind != Environment::Kind::system &&
                        path::is_within(folder, subject.files.real(subject.environment->prefix));
    const auto holds_it = [&](const char* system) { return path::is_within(folder, system); };
    return !is_own && std::ranges::any_of(std::array{"/usr", "/lib", "/lib64"}, holds_it);
}

}  // namespace whygpu::plan
