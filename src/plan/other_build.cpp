#include "plan/other_build.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <tuple>

#include "knowledge/releases.hpp"
#include "plan/commands.hpp"
#include "plan/runtime.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu::plan {
namespace {

using Filter = std::function<bool(const FrameworkRelease&)>;

bool has_cuda_extra(const FrameworkRelease& release) {
    // 2.14 has the extra too, but it names a TensorRT that PyPI lacks.
    return release.framework == "tensorflow" && release.version >= Version::of(2, 15);
}

bool needs_toolkit(const FrameworkRelease& release) {
    return release.framework == "tensorflow" && !has_cuda_extra(release);
}

Strings toolkit_libraries(const FrameworkRelease& release) {
    Strings names;
    for (const char* stem : {"cudart", "cublas", "cufft", "curand", "cusolver", "cusparse"}) {
        if (const auto name = soname_in(release.cuda, stem)) names.push_back(*name);
    }
    return names;
}

std::string cudnn_library(const FrameworkRelease& release) {
    return "libcudnn.so." + std::to_string(release.cudnn.major);
}

std::vector<LocatedLibrary> locate_cudnn(const FrameworkSubject& subject, const FrameworkRelease& release) {
    return subject.toolkits.locate({cudnn_library(release)}, release.cuda, release.cudnn);
}

/// Closest to what the user has, and best of all one that needs no new Python.
const FrameworkRelease* nearest(const FrameworkSubject& subject, const Filter& wanted) {
    const std::vector<Gpu> gpus = subject.hardware.to_serve();
    const auto ordinal = [](const Version& version) { return (version.major * 100) + version.minor; };
    const int current = ordinal(subject.installed().version.value_or(Version::of(99, 0)));
    const auto cost = [&](const FrameworkRelease& it) {
        // With the driver unknown, the oldest CUDA is the safest.
        const int cuda = subject.hardware.cuda_level ? -ordinal(it.cuda) : 0;
        const bool is_ahead_of_driver = subject.hardware.cuda_level && it.cuda > *subject.hardware.cuda_level;
        return std::tuple(!it.supports_python(subject.python().version),
                          std::abs(ordinal(it.version) - current), !it.index.empty(), is_ahead_of_driver,
                          cuda);
    };

    const FrameworkRelease* best = nullptr;
    for (const FrameworkRelease& release : framework_releases()) {
        const auto is_served = [&](const Gpu& gpu) {
            return !gpu.capability || release.serves(*gpu.capability);
        };
        if (!subject.framework.is(release.framework) || !subject.hardware.may_run(release.cuda) ||
            !std::ranges::all_of(gpus, is_served) || !wanted(release)) {
            continue;
        }
        if (best == nullptr || cost(release) < cost(*best)) best = &release;
    }
    return best;
}

Strings companions(const FrameworkSubject& subject, const FrameworkRelease& release) {
    Strings names;
    if (release.framework != "torch") return names;
    for (const char* name : {"torchvision", "torchaudio"}) {
        if (!distributions_in(subject.files, subject.installed().site(), name).empty())
            names.emplace_back(name);
    }
    return names;
}

Strings pip_arguments(const FrameworkSubject& subject, const FrameworkRelease& release) {
    std::string name = release.framework;
    if (has_cuda_extra(release)) name += "[and-cuda]";
    if (name == "tensorflow" && release.version < Version::of(2, 1)) name += "-gpu";
    Strings arguments{name + "==" + release.version.text + ".*"};
    // Releases that predate these set no ceiling, and then fail to import.
    if (needs_toolkit(release) && release.version < Version::of(2, 9))
        arguments.emplace_back("protobuf<3.21");
    const Version first_for_numpy2 = release.framework == "torch" ? Version::of(2, 3) : Version::of(2, 15);
    if (release.version < first_for_numpy2) arguments.emplace_back("numpy<2");
    append(arguments, companions(subject, release));
    if (!release.index.empty()) append(arguments, {"--index-url", release.index});
    return arguments;
}

/// Never removes the old build before the new one is known to be within reach.
Strings replace_in_place(const FrameworkSubject& subject, const FrameworkRelease& release) {
    const Installation& it = subject.installed();
    Strings arguments = pip_arguments(subject, release);
    Strings commands;
    if (const auto leave = command::leave_pythonpath(subject))
        return {*leave, command::pip(subject, "install", arguments)};

    // An older pip sees none of the wheels published since 2019.
    for (const Distribution& pip : distributions_in(subject.files, it.site(), "pip")) {
        if (Version::parse(pip.version) < Version::of(20, 3))
            commands.push_back(command::pip(subject, "install", {"--upgrade", "pip"}));
    }
    const std::string package(before(before(arguments.front(), "=="), "["));
    const auto is_other = [&](const Distribution& owner) { return owner.name != package; };
    if (!it.conda.empty() || std::ranges::any_of(it.owners, is_other)) {
        Strings names = it.conda.empty() ? collect(it.owners, &Distribution::name)
                                         : collect(it.conda, &CondaPackage::name);
        if (!it.conda.empty()) names.insert(names.begin(), "--force");
        const std::string removal =
            it.conda.empty() ? command::pip(subject, "uninstall", names)
                             : command::conda(subject, "remove", subject.python().base_prefix, names);
        commands.push_back(command::pip(subject, "download", arguments) + " && " + removal);
    } else if (it.version && it.version->series() == release.version) {
        arguments.insert(arguments.begin(), "--force-reinstall");
    }
    commands.push_back(command::pip(subject, "install", arguments));
    return commands;
}

/// Adds what a release without NVIDIA's wheels needs. A conda environment gets its own copies, since those
/// that it has already would outrank any put elsewhere.
void add_runtime(const FrameworkSubject& subject, const FrameworkRelease& release, const Toolkit* toolkit,
                 const std::string& conda_prefix, Fix& fix) {
    Strings folders;
    RuntimeNeed need{release.cuda, toolkit == nullptr ? toolkit_libraries(release) : Strings{},
                     release.cudnn};
    if (toolkit != nullptr) folders.push_back(toolkit->folders.front());
    const auto cudnn = locate_cudnn(subject, release);
    if (toolkit != nullptr && !cudnn.empty()) {
        add_once(folders, path::parent(cudnn.front().path));
    } else {
        need.libraries.push_back(cudnn_library(release));
    }

    const std::string prefix = conda_prefix.empty()
                                   ? command::in_home(subject, "cuda-" + release.cuda.text + "-runtime")
                                   : conda_prefix;
    if (const auto install = conda_install_runtime(subject, prefix, !conda_prefix.empty(), need);
        install && !need.libraries.empty()) {
        fix.commands.push_back(*install);
        folders = {prefix + "/lib"};
    } else if (!need.libraries.empty()) {
        fix.summary = {"fix.with_own_toolkit",
                       {{"fix", fix.summary}, {"cuda", release.cuda}, {"cudnn", release.cudnn}}};
    }
    // Up to 2.4, TensorFlow inherits the RPATH of conda's Python.
    const bool is_searched =
        folders == Strings{conda_prefix + "/lib"} && release.version <= Version::of(2, 4);
    if (!folders.empty() && !is_searched)
        fix.commands.push_back(command::prepend_to_path("LD_LIBRARY_PATH", folders));
}

/// `toolkit` is where the release's CUDA libraries already are, if anywhere.
Fix switch_to(const FrameworkSubject& subject, const FrameworkRelease& release, const Toolkit* toolkit) {
    const Environment& python = subject.python();
    const std::string title = subject.framework.model->title + (" " + release.version.text);
    const bool keeps_python = release.supports_python(python.version);
    const bool stays = keeps_python && command::may_install(subject);
    const bool uses_venv = keeps_python && !needs_toolkit(release);
    const std::string fresh = command::in_home(subject, release.framework + "-" + release.version.text);

    Fix fix{{"fix.other_build", {{"framework", title}, {"cuda", release.cuda}}}};
    if (toolkit != nullptr)
        fix.summary = {"fix.build_for_toolkit", {{"framework", title}, {"toolkit", toolkit->root}}};
    if (stays) {
        fix.commands = replace_in_place(subject, release);
    } else {
        const Version version = keeps_python ? python.version : release.newest_python;
        fix.summary = {"fix.in_new_environment", {{"fix", fix.summary}, {"python", version}}};
        Strings install{fresh + "/bin/python", "-m", "pip", "install"};
        append(install, pip_arguments(subject, release));
        fix.commands = {uses_venv
                            ? command::line({python.python, "-m", "venv", fresh})
                            : command::conda(subject, "create", fresh, {"python=" + version.text, "pip"}),
                        command::line(install)};
    }
    if (const auto leave = command::leave_pythonpath(subject); leave && !stays)
        fix.commands.insert(fix.commands.begin(), *leave);
    if (!needs_toolkit(release)) return fix;

    const std::string own_prefix = python.kind == Environment::Kind::conda ? python.prefix : "";
    add_runtime(subject, release, toolkit, stays ? own_prefix : fresh, fix);
    return fix;
}

const Toolkit* toolkit_for(const FrameworkSubject& subject, const FrameworkRelease& release) {
    if (!needs_toolkit(release)) return nullptr;
    const Strings names = toolkit_libraries(release);
    const auto located = subject.toolkits.locate(names, release.cuda);
    if (located.empty() || located.size() < names.size() || located.front().toolkit != located.back().toolkit)
        return nullptr;
    return located.front().toolkit;
}

std::vector<Fix> switch_to(const FrameworkSubject& subject, const FrameworkRelease* release) {
    if (release == nullptr) return {};
    // conda-forge's cuDNN brings a toolkit of its own, so one that is installed helps only along with a
    // cuDNN.
    const bool wants_conda = needs_toolkit(*release) && conda_has_runtime(release->cuda) &&
                             locate_cudnn(subject, *release).empty();
    return {switch_to(subject, *release, wants_conda ? nullptr : toolkit_for(subject, *release))};
}

Filter another_cuda(const FrameworkSubject& subject) {
    const Installation& it = subject.installed();
    return [&it](const FrameworkRelease& release) {
        return release.cuda != it.cuda || !it.version || release.version != it.version->series();
    };
}

}  // namespace

std::vector<Fix> build_for_this_machine(const FrameworkSubject& subject) {
    return switch_to(subject, nearest(subject, another_cuda(subject)));
}

std::vector<Fix> build_for_installed_toolkit(const FrameworkSubject& subject) {
    return switch_to(subject, nearest(subject, [&](const FrameworkRelease& release) {
                         if (release.cuda == subject.installed().cuda) return false;
                         const Toolkit* toolkit = toolkit_for(subject, release);
                         return toolkit != nullptr && toolkit->origin <= Toolkit::Origin::home;
                     }));
}

std::vector<Fix> cuda_build(const FrameworkSubject& subject) {
    const Installation& it = subject.installed();
    std::vector<Fix> fixes =
        switch_to(subject, nearest(subject, [](const FrameworkRelease&) { return true; }));
    // conda-forge's builds have "cpu" or "cuda" at the start of their build strings.
    if (!it.conda.empty() && it.conda.front().build.starts_with("cpu") && command::may_install(subject) &&
        subject.hardware.cuda_level) {
        const std::string name = subject.framework.is("torch") ? "pytorch" : "tensorflow";
        const std::string level = subject.hardware.cuda_level->text;
        const std::string install =
            command::conda(subject, "install", subject.python().base_prefix,
                           {name + "=" + it.conda.front().version + "=cuda*", "cuda-version<=" + level});
        fixes.insert(fixes.begin(),
                     Fix{"fix.conda_cuda_build", {"CONDA_OVERRIDE_CUDA=" + level + " " + install}});
    }
    return fixes;
}

}  // namespace whygpu::plan
