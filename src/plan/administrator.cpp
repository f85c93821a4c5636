#include "plan/administrator.hpp"

namespace whygpu::command {
namespace {

enum class Family { ubuntu, debian, red_hat, other };

Family family_of(const Subject& subject) {
    const std::string ids = subject.files.value_after("/etc/os-release", "ID=").value_or("") + " " +
                            subject.files.value_after("/etc/os-release", "ID_LIKE=").value_or("");
    if (has_text(ids, "ubuntu")) return Family::ubuntu;
    if (has_text(ids, "debian")) return Family::debian;
    return has_text(ids, "rhel") || has_text(ids, "fedora") ? Family::red_hat : Family::other;
}

}  // namespace

Strings install_driver(const Subject& subject) {
    switch (family_of(subject)) {
        case Family::ubuntu: return {"sudo ubuntu-drivers autoinstall", "sudo reboot"};
        case Family::debian: return {"sudo apt-get install nvidia-driver", "sudo reboot"};
        case Family::red_hat: return {"sudo yum install cuda-drivers", "sudo reboot"};
        case Family::other: break;
    }
    return {"sudo sh NVIDIA-Linux-*.run --dkms", "sudo reboot"};
}

std::string rebuild_initramfs(const Subject& subject) {
    const Family family = family_of(subject);
    return family == Family::ubuntu || family == Family::debian ? "sudo update-initramfs -u -k all"
                                                                : "sudo dracut --regenerate-all -f";
}

}  // namespace whygpu::command
