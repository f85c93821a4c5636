#include "plan/driver.hpp"

#include "frameworks/replay.hpp"
#include "plan/commands.hpp"
#include "plan/supply.hpp"
#include "plan/territory.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu::plan {
namespace {

enum class Family { ubuntu, debian, red_hat, other };

Family family_of(const Subject& subject) {
    const std::string ids = subject.files.value_after("/etc/os-release", "ID=").value_or("") + " " +
                            subject.files.value_after("/etc/os-release", "ID_LIKE=").value_or("");
    if (has_text(ids, "ubuntu")) return Family::ubuntu;
    if (has_text(ids, "debian")) return Family::debian;
    return has_text(ids, "rhel") || has_text(ids, "fedora") ? Family::red_hat : Family::other;
}

Steps installation(const Subject& subject) {
    switch (family_of(subject)) {
        case Family::ubuntu: return {"sudo ubuntu-drivers autoinstall", "sudo reboot"};
        case Family::debian: return {"sudo apt-get install nvidia-driver", "sudo reboot"};
        case Family::red_hat: return {"sudo yum install cuda-drivers", "sudo reboot"};
        case Family::other: break;
    }
    return {"sudo sh NVIDIA-Linux-*.run --dkms", "sudo reboot"};
}

bool in_apptainer(const Subject& subject) {
    return subject.files.exists("/.singularity.d");
}

bool in_docker(const Subject& subject) {
    return subject.files.exists("/.dockerenv") || subject.files.exists("/run/.containerenv");
}

/// A folder with a real copy of a driver library other than `except`, on the loader's path or off it.
std::optional<std::string> other_copy(const Subject& subject, const std::string& name,
                                      const std::string& except) {
    Strings folders = subject.launch.folders_in("LD_LIBRARY_PATH");
    append(folders, subject.loads.default_folders);
    append(folders, {"/usr/lib/wsl/lib", "/usr/local/nvidia/lib64", "/usr/lib64/nvidia",
                     "/run/opengl-driver/lib", "/.singularity.d/libs"});
    append(folders, subject.files.expand("/usr/lib", "nvidia*"));
    const std::string* folder = first_where(folders, [&](const std::string& it) {
        const std::string real = subject.files.real(path::join(it, name));
        return real != subject.files.real(except) && !has_text(real, "/stubs/") &&
               subject.files.elf(real).or_empty().soname == name;
    });
    return folder != nullptr ? std::optional(*folder) : std::nullopt;
}

Fix use_folder(const std::string& folder) {
    return {{"fix.driver_folder", {{"folder", folder}}},
            {command::prepend_to_path("LD_LIBRARY_PATH", {folder})}};
}

}  // namespace

Fix supply_driver(const Subject& subject) {
    const Library* current = subject.loads.named(libcuda_name);
    if (const auto folder = other_copy(subject, libcuda_name, current != nullptr ? current->path : ""))
        return use_folder(*folder);
    if (subject.is_wsl()) return {"fix.windows_driver", {"wsl.exe --shutdown"}};
    if (in_apptainer(subject))
        return {"fix.apptainer_gpu", {"apptainer exec --nv docker://ubuntu nvidia-smi"}};
    if (in_docker(subject)) return {"fix.docker_gpu", {"docker run --rm --gpus all ubuntu nvidia-smi"}};
    return {"fix.install_driver", installation(subject), true};
}

std::vector<Fix> newer_driver(const Subject& subject, const Version& cuda) {
    const CudaRelease* release = find_cuda_release(cuda);
    for (const Gpu& gpu : subject.hardware.to_serve()) {
        const auto last = gpu.capability ? last_driver_branch(*gpu.capability) : std::nullopt;
        if (last && release != nullptr && *last < minimum_driver(cuda).value_or(release->driver).major)
            return {};
    }
    if (subject.is_wsl()) return {{"fix.windows_driver", {"wsl.exe --shutdown"}}};
    const bool is_elsewhere = subject.hardware.described || in_apptainer(subject) || in_docker(subject);
    return {{is_elsewhere ? "fix.newer_host_driver" : "fix.newer_driver", installation(subject), true}};
}

std::optional<Fix> bypass_driver_copy(const Subject& subject, const Resolution& stray) {
    const std::string file = subject.files.tidy(stray.path);
    const std::string folder = path::parent(file);
    const auto other = other_copy(subject, path::name(stray.name), file);
    const auto real = [&](const std::string& it) { return subject.files.real(it); };
    if (!other) return std::nullopt;

    if (stray.via == Via::preload && subject.launch.variable("LD_PRELOAD")) {
        Strings kept = words(subject.launch.variable_or_empty("LD_PRELOAD"), " :");
        std::erase_if(kept, [&](const std::string& entry) { return path::name(entry) == path::name(file); });
        return Fix{
            "fix.no_preload",
            {kept.empty() ? "unset LD_PRELOAD" : command::set_variable("LD_PRELOAD", join(kept, ":"))}};
    }
    const bool is_default = contains(subject.loads.default_folders, real(folder), real);
    if (stray.via == Via::ld_library_path && !is_default) return drop_folder(subject, folder);
    if (!is_default && !is_system_file(subject, file))
        return Fix{"fix.set_aside", command::set_aside(subject.files, {file})};
    return use_folder(*other);
}

Fix ask_slurm_for_gpu() {
    return {"fix.slurm_gpu", {"srun --gres=gpu:1 --pty bash"}};
}

std::string rebuild_initramfs(const Subject& subject) {
    const Family family = family_of(subject);
    return family == Family::ubuntu || family == Family::debian ? "sudo update-initramfs -u -k all"
                                                                : "sudo dracut --regenerate-all -f";
}

}  // namespace whygpu::plan
