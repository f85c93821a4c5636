#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "snapshot/file_view.hpp"
#include "snapshot/machine.hpp"
#include "util/version.hpp"

namespace whygpu {

/// What differs between one system's loader and another's, read from the loader itself.
struct Glibc {
    std::optional<Version> version;
    std::uint16_t machine = 0;
    Strings default_folders;
    Strings subfolders;    ///< Tried under each folder before the folder itself, best first.
    std::string lib;       ///< $LIB
    std::string platform;  ///< $PLATFORM
    std::string cache = "/etc/ld.so.cache";

    static Glibc read(FileView& files, const ElfSummary& program, const Host& host);
};

}  // namespace whygpu
