#include "advice/candidate.hpp"

#include <algorithm>

#include "advice/obstacles.hpp"
#include "plan/commands.hpp"
#include "plan/managers.hpp"
#include "plan/runtime.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu {
namespace {

using plan::Installer;

bool is_bare(const FrameworkRelease* build) {
    return build->wheels == FrameworkRelease::Wheels::none;
}

std::vector<Environment> find_pythons(const Setting& setting) {
    std::vector<Environment> pythons;
    if (setting.environment != nullptr) pythons.push_back(*setting.environment);
    Launch launch = setting.launch;
    for (const std::string& folder : setting.launch.folders_in("PATH")) {
        for (const std::string& program : setting.files.expand(folder, "python[23].*[0-9]")) {
            launch.python = program;
            if (auto found = read_environment(setting.files, launch)) pythons.push_back(std::move(*found));
        }
    }
    return pythons;
}

/// Debian's Python cannot, until an administrator adds python3-venv.
bool makes_venvs(FileView& files, const Environment& python) {
    return python.version.major > 2 &&
           (python.base_prefix != "/usr" || files.is_folder(python.stdlib + "/ensurepip"));
}

}  // namespace

Outfitter::Outfitter(const Subject& subject, Strings whygpu, bool is_elsewhere)
    : subject_(subject),
      whygpu_(std::move(whygpu)),
      is_elsewhere_(is_elsewhere),
      pythons_(find_pythons(subject)),
      inventory_(Inventory::of(subject.files, subject.toolkits)) {}

std::vector<Version> Outfitter::pythons() const {
    return collect(pythons_, [](const Environment& it) { return it.version.series(); });
}

Installer Outfitter::installer_for(const plan::Selection& selection) const {
    const bool has_conda = command::conda_program(subject_).has_value();
    const bool has_uv = !find_program(subject_.files, subject_.launch, "uv").empty();
    const bool has_python = std::ranges::any_of(pythons_, [&](const Environment& it) {
        return it.version.series() == selection.python && makes_venvs(subject_.files, it);
    });
    const auto habit =
        subject_.environment != nullptr ? subject_.environment->kind : Environment::Kind::system;
    if (has_conda && (habit == Environment::Kind::conda || std::ranges::any_of(selection.releases, is_bare)))
        return Installer::conda;
    if (has_uv && plan::uv_has_python(selection.python) && (habit == Environment::Kind::uv || !has_python))
        return Installer::uv;
    return has_python ? Installer::pip : Installer::conda;
}

void Outfitter::add_runtime_notes(const FrameworkRelease& build, Messages& notes) const {
    const auto all = plan::RuntimeNeed::of(build);
    const auto located = plan::installed_copies(subject_, all);
    const plan::RuntimeNeed rest = all.without(located);
    const Message::Value cuda("cuda", build.cuda);
    const bool can_fetch = !plan::conda_packages_for(subject_.hardware, all).empty();
    if (rest.is_only_cudnn()) {
        notes.push_back({"advice.fits_toolkit", {cuda, {"root", located.front().toolkit->root}}});
        const auto* nearest = first_where(inventory_.cudnns, [&](const InstalledCudnn& it) {
            return it.toolkit->is_standalone() &&
                   it.built_for_cuda.value_or(build.cuda).major == build.cuda.major;
        });
        if (!rest.libraries.empty() && nearest != nullptr) {
            notes.push_back(
                {"advice.other_cudnn",
                 {{"cudnn", build.cudnn}, {"version", nearest->version}, {"path", nearest->path}}});
        }
    } else {
        notes.push_back({can_fetch ? "advice.cuda_inside" : "advice.cuda_by_hand", {cuda}});
    }
    if (!can_fetch && !rest.libraries.empty())
        notes.push_back({"advice.first", {{"fix", plan::unpack_runtime(subject_, rest).summary}}});
}

Candidate Outfitter::outfit(const plan::Selection& selection) const {
    Candidate candidate{selection, installer_for(selection)};
    const auto name_of = [](const FrameworkRelease* it) {
        return it->framework + "-" + it->version.series().text;
    };
    const std::string name = join(collect(selection.releases, name_of), "-");
    const Environment* python =
        first_where(pythons_, [&](const Environment& it) { return it.version.series() == selection.python; });
    const plan::Destination where{
        is_elsewhere_ ? "./" + name : command::new_in_home(subject_, name),
        python != nullptr && !is_elsewhere_ ? python->python : "python" + selection.python.text, whygpu_};
    for (const Installer installer : {Installer::pip, Installer::uv, Installer::conda}) {
        Strings commands = plan::recipe(subject_, selection, installer, where);
        if (!commands.empty()) candidate.commands.emplace(installer, std::move(commands));
    }

    const auto& level = subject_.hardware.cuda_level;
    for (const FrameworkRelease* build : selection.releases) {
        if (is_bare(build)) add_runtime_notes(*build, candidate.notes);
        if (level && !subject_.hardware.level_is_floor && build->cuda > *level)
            add_once(candidate.notes, {"advice.minor_version", {{"cuda", build->cuda}, {"level", *level}}});
        Strings companions;
        for (const char* it : {"torchvision", "torchaudio"}) {
            if (const auto match = companion_of(*build, it))
                companions.push_back(match->name + " " + match->version.text);
        }
        if (!companions.empty())
            candidate.notes.push_back(
                {"advice.goes_with", {{"build", title_of(*build)}, {"companions", companions}}});
    }
    if (candidate.installer == Installer::conda && !command::conda_program(subject_))
        candidate.notes.push_back({"advice.no_installer", {{"python", selection.python}}});
    return candidate;
}

}  // namespace whygpu
