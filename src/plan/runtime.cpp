#include "plan/runtime.hpp"

#include "plan/commands.hpp"
#include "util/escape.hpp"
#include "util/lists.hpp"

namespace whygpu::plan {

bool conda_has_runtime(const Version& cuda) {
    return cuda >= Version::of(9, 2);
}

std::optional<std::string> conda_install_runtime(const Subject& subject, const std::string& prefix,
                                                 bool exists, const RuntimeNeed& need) {
    if (!conda_has_runtime(need.cuda)) return std::nullopt;
    // From 12 on there is a package for each library.
    const bool is_split = need.cuda.major >= 12;
    Strings specs{(is_split ? "cuda-version=" + std::to_string(need.cuda.major)
                            : "cudatoolkit=" + need.cuda.series().text)};
    for (const std::string& name : need.libraries) {
        const LibraryKind* kind = library_kind(name);
        if (kind == nullptr) continue;
        if (kind->stem == "cudnn") {
            const Version oldest =
                need.cudnn.value_or(Version::parse(after(name, ".so.")).value_or(Version{}));
            add_once(specs, "cudnn>=" + oldest.series().text + ",<" + std::to_string(oldest.major + 1));
        } else if (is_split || kind->stem == "nccl") {
            add_once(specs, kind->conda);
        }
    }
    return command::conda(subject, exists ? "install" : "create", prefix, specs);
}

Fix unpack_installer(const Subject& subject, const Version& cuda) {
    const std::string folder = command::in_home(subject, "cuda-" + cuda.series().text);
    return {{"fix.unpack", {{"cuda", cuda.series()}}},
            {"sh cuda_" + cuda.series().text + "*linux*" +
                 " --silent --override --toolkit --toolkitpath=" + shell_word(folder),
             command::prepend_to_path("LD_LIBRARY_PATH", {folder + "/lib64"})}};
}

}  // namespace whygpu::plan
