#include "diagnose/workloads/bitsandbytes.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"

namespace whygpu {
namespace {

constexpr std::string_view library_start = "libbitsandbytes_cuda";

/// "124" for libbitsandbytes_cuda124.so
std::string tag_of(const std::string& file) {
    return std::string(before(after(path::name(file), library_start), ".so"));
}

/// The newest of the same major version that is not newer, or else the oldest that is.
std::string nearest_tag(const Strings& tags, int wanted) {
    std::vector<int> same_major;
    for (const std::string& it : tags) {
        if (const auto number = parse_number(it); number && *number / 10 == wanted / 10)
            same_major.push_back(*number);
    }
    const auto distance = [&](int it) { return it <= wanted ? wanted - it : it; };
    return std::to_string(same_major.empty() ? wanted : std::ranges::min(same_major, {}, distance));
}

}  // namespace

std::string bitsandbytes_library(FileView& files, const ProcessSpec& launch, const PythonPackage& package,
                                 const std::vector<Framework>& frameworks, PackageLoad& result) {
    const std::string directory = path::join(package.site, bitsandbytes_name);
    const Framework* torch = find_if(frameworks, [](const Framework& it) { return it.is("torch"); });
    // Before 0.41 it searched the machine for a CUDA, and did not ask PyTorch.
    if (torch == nullptr || !torch->installed.cuda || Version::parse(package.version) < Version::of(0, 41)) {
        if (torch == nullptr || torch->uses_cuda())
            result.unknown = {"package.unknown_choice", {{"package", package.title()}}};
        return {};
    }

    const Version& cuda = *torch->installed.cuda;
    Strings tags = transform(files.expand(directory, std::string(library_start) + "*.so"), tag_of);
    std::erase_if(tags, [](const std::string& it) { return !parse_number(it); });
    const int own = (cuda.major * 10) + cuda.minor;
    const bool takes_nearest =
        !files.lines(directory + "/cextension.py", "_find_cuda_libs", LineFilter::words).or_empty().empty();
    const std::string usual = takes_nearest ? nearest_tag(tags, own) : std::to_string(own);
    const std::string asked = launch.variable_or_empty(bitsandbytes_variable);
    const std::string tag = asked.empty() ? usual : asked;
    if (tag != usual && contains(tags, usual)) result.misleading_variable = bitsandbytes_variable;

    std::string library = path::join(directory, std::string(library_start) + tag + ".so");
    if (contains(tags, tag) || contains(package.native_files, library, &NativeFile::path)) return library;
    result.no_build.push_back(
        {"package.wanted_file", {{"path", library}, {"framework", torch->title()}, {"cuda", cuda}}});
    if (!tags.empty()) result.no_build.push_back({"package.has_builds", {{"builds", tags}}});
    return {};
}

}  // namespace whygpu
