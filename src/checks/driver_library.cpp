#include "checks/blame.hpp"
#include "checks/checks.hpp"
#include "checks/wording.hpp"
#include "frameworks/replay.hpp"
#include "plan/administrator.hpp"
#include "plan/commands.hpp"
#include "plan/supply.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu::checks {
namespace {

/// Where drivers end up that the loader was never told about.
std::string real_driver_elsewhere(const Subject& subject, const std::string& except) {
    Strings folders = subject.loads.default_folders;
    append(folders, {"/usr/lib/wsl/lib", "/usr/local/nvidia/lib64", "/usr/lib64/nvidia",
                     "/run/opengl-driver/lib", "/.singularity.d/libs"});
    append(folders, subject.files.expand("/usr/lib", "nvidia*"));
    const std::string* folder = first_where(folders, [&](const std::string& it) {
        const std::string file = path::join(it, libcuda_name);
        return subject.files.real(file) != subject.files.real(except) &&
               subject.files.elf(file).or_empty().soname == libcuda_name;
    });
    return folder != nullptr ? *folder : "";
}

void report_missing(const Subject& subject, const Library& libcuda, Findings& findings) {
    Finding& finding = findings.error("driver-missing", effect_of(libcuda.stage), "driver-missing.summary");
    finding.libraries = {libcuda.name};
    if (const Strings models = count_by_model(subject.hardware.gpus); !models.empty()) {
        finding.because({"driver-missing.cards", {{"gpus", models}}});
    } else if (subject.host.cards.unknown()) {
        finding.because({"driver-missing.no_bus", {{"reason", subject.host.cards.reason()}}});
    }
    if (subject.hardware.module)
        finding.because({"driver-missing.module", {{"version", *subject.hardware.module}}});
    finding.because("driver-missing.not_toolkit");

    if (const std::string folder = real_driver_elsewhere(subject, ""); !folder.empty()) {
        finding.fix({"driver-missing.elsewhere", {{"folder", folder}}},
                    {command::prepend_to_path("LD_LIBRARY_PATH", {folder})});
    } else if (subject.files.exists("/dev/dxg")) {
        finding.fix("driver-missing.wsl", {"wsl.exe --shutdown"});
    } else if (subject.files.exists("/.dockerenv") || subject.files.exists("/run/.containerenv")) {
        finding.fix("driver-missing.container", {"docker run --rm --gpus all ubuntu nvidia-smi"});
    } else {
        finding.fix_as_root("fix.install_driver", command::install_driver(subject));
    }
}

/// For a file that stands where the driver should be.
void add_removal(const Subject& subject, const Library& libcuda, Finding& finding) {
    finding.libraries = {libcuda.name};
    finding.because({"library.found", {{"path", libcuda.path}, {"route", route_of(libcuda.resolution)}}});
    const std::string folder = path::parent(libcuda.path);
    const Strings removal = plan::set_aside(subject.files, {libcuda.path});
    if (libcuda.resolution.via == Via::ld_library_path && !contains(subject.loads.default_folders, folder)) {
        finding.fix({"fix.drop_folder", {{"folder", folder}}},
                    {command::drop_from_library_path(subject, folder)});
    } else if (!plan::is_system_file(subject, libcuda.path)) {
        finding.fix("fix.set_aside", removal);
    } else if (const std::string real = real_driver_elsewhere(subject, libcuda.path); !real.empty()) {
        finding.fix({"driver-missing.elsewhere", {{"folder", real}}},
                    {command::prepend_to_path("LD_LIBRARY_PATH", {real})});
    } else {
        finding.fix_as_root("fix.install_driver", command::install_driver(subject));
    }
}

}  // namespace

void driver_library(const Subject& subject, Findings& findings) {
    const Library* libcuda = subject.loads.named(libcuda_name);
    if (libcuda == nullptr) return;
    const DriverReport& report = subject.hardware.answer.cuda.or_empty();

    if (libcuda->status == Library::Status::missing) {
        if (findings.find("no-gpu") == nullptr) report_missing(subject, *libcuda, findings);
    } else if (subject.hardware.is_stub) {
        Finding& finding = findings.error("driver-stub", Effect::gpu_unused, "driver-stub.summary");
        add_removal(subject, *libcuda, finding);
        finding.so("driver-stub.symptom");
    } else if (libcuda->status == Library::Status::unloadable ||
               report.end == DriverReport::End::not_loaded) {
        Finding& finding = findings.error("library-unloadable", effect_of(libcuda->stage),
                                          {"library-unloadable.summary", {{"libraries", libcuda->name}}});
        add_removal(subject, *libcuda, finding);
        if (!report.detail.empty())
            finding.because({"library-unloadable.dlerror", {{"error", report.detail}}});
        for (const Problem& problem : subject.loads.problems) {
            if (concerns_driver(problem.failure)) finding.because(defect_of(subject.files, problem.failure));
        }
    }
}

}  // namespace whygpu::checks
