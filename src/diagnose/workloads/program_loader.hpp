#pragma once

#include <optional>

#include "diagnose/workloads/plugins.hpp"

namespace whygpu {

/// What came of starting a program, and of loading its GPU back end.
struct ProgramLoad {
    enum class GpuUse {
        cuda,
        opens_driver,  ///< It names the driver's library, and holds no GPU code.
        other_api,     ///< OpenCL, Vulkan or HIP.
        none,
        unknown
    };

    LoadReport loads;
    std::optional<Version> cuda;
    GpuUse use = GpuUse::none;
    std::string source;  ///< The file that shows it.
    Strings searched;    ///< Where plug-ins were looked for.
};

/// The program must be a valid ELF file.
ProgramLoad load_program(FileView& files, const Host& host, const ProcessSpec& launch,
                         const Hardware& hardware);

}  // namespace whygpu
