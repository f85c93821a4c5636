#include <algorithm>
#include <array>

#include "nvidia/library.hpp"
#include "snapshot/driver_codes.hpp"
#include "util/version.hpp"

namespace whygpu::nvidia {
namespace {

// From nvml.h.
using Device = void*;

/// The older calls fill only a prefix of this.
struct PciInfo {
    std::array<char, 16> short_bus_id;
    std::array<unsigned, 5> numbers;
    std::array<char, 32> bus_id;
};
static_assert(sizeof(PciInfo) == 68);

template <std::size_t N>
std::string text_in(const std::array<char, N>& buffer) {
    return {buffer.begin(), std::ranges::find(buffer, '\0')};
}

std::string text(const Library& nvml, const char* function, Device device, int& error) {
    std::array<char, 96> buffer{};
    if (nvml.call({function}, device, buffer.data(), static_cast<unsigned>(buffer.size())) ==
        nvml_code::gpu_lost) {
        error = nvml_code::gpu_lost;
    }
    return text_in(buffer);
}

std::string bus_id(const Library& nvml, Device device) {
    PciInfo info{};
    if (nvml.call({"nvmlDeviceGetPciInfo_v3"}, device, &info) == 0 && info.bus_id[0] != '\0')
        return text_in(info.bus_id);
    nvml.call({"nvmlDeviceGetPciInfo_v2", "nvmlDeviceGetPciInfo"}, device, &info);
    return text_in(info.short_bus_id);
}

/// With room for no records, the call says whether there are any, and their differing sizes do not matter.
bool has_processes(const Library& nvml, Device device) {
    unsigned count = 0;
    return nvml.call({"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2",
                      "nvmlDeviceGetComputeRunningProcesses"},
                     device, &count, static_cast<void*>(nullptr)) == nvml_code::insufficient_size;
}

GpuReport describe(const Library& nvml, unsigned index) {
    Device device = nullptr;
    GpuReport gpu{
        .error = nvml.call({"nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex"}, index, &device)};
    if (gpu.error != 0) return gpu;

    gpu.name = text(nvml, "nvmlDeviceGetName", device, gpu.error);
    gpu.uuid = text(nvml, "nvmlDeviceGetUUID", device, gpu.error);
    gpu.bus_id = bus_id(nvml, device);
    if (int first = 0, second = 0;
        nvml.call({"nvmlDeviceGetCudaComputeCapability"}, device, &first, &second) == 0) {
        gpu.capability = Version::of(first, second).text;
    }
    int mode = 0;
    const int mode_error = nvml.call({"nvmlDeviceGetComputeMode"}, device, &mode);
    if (mode_error == 0) gpu.compute_mode = mode;
    if (mode_error == nvml_code::gpu_lost) gpu.error = mode_error;
    if (mode == compute_modes::exclusive_process) gpu.has_processes = has_processes(nvml, device);
    return gpu;
}

}  // namespace

DriverReport ask_nvml(const std::string& path, const Progress& progress) {
    Library nvml(path, progress);
    DriverReport& report = nvml.report();
    if (!nvml.loaded()) return report;

    nvml.announce("nvmlInit");
    report.init = nvml.call({"nvmlInit_v2", "nvmlInit"});
    if (report.init != 0) return report;

    std::array<char, 80> version{};
    nvml.call({"nvmlSystemGetDriverVersion"}, version.data(), static_cast<unsigned>(version.size()));
    report.version = text_in(version);
    unsigned count = 0;
    nvml.call({"nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"}, &count);
    for (unsigned index = 0; index < std::min(count, unsigned{max_gpus}); ++index) {
        nvml.announce("nvmlDeviceGetHandleByIndex");
        report.gpus.push_back(describe(nvml, index));
    }
    return report;
}

}  // namespace whygpu::nvidia
