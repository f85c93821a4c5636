#include "python/imports/numpy_api.hpp"

#include <algorithm>

namespace whygpu {
namespace {

constexpr const char* numpy_module = "_multiarray_umath";

}  // namespace

bool uses_numpy_api(FileView& files, const std::string& file) {
    return !files.strings(file, numpy_module).or_empty().empty();
}

bool is_built_for_numpy_1(FileView& files, const std::string& file) {
    const Strings& names = files.strings(file, numpy_module).or_empty();
    const auto names_package = [&](std::string_view package) {
        return std::ranges::any_of(names, [&](const std::string& it) { return has_text(it, package); });
    };
    return names_package("numpy.core.") && !names_package("numpy._core.");
}

std::optional<Version> oldest_numpy_for(FileView& files, const std::string& file) {
    constexpr const char* complaint = "NumPy C-API version 0x%x (NumPy ";
    const Strings& found = files.strings(file, complaint).or_empty();
    return found.empty() ? std::nullopt : Version::parse(after(found.front(), complaint));
}

}  // namespace whygpu
