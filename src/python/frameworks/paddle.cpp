#include "base/util/lists.hpp"
#include "python/frameworks/load_simulator.hpp"
#include "python/frameworks/models.hpp"
#include "python/frameworks/modules.hpp"
#include "python/frameworks/ownership.hpp"

namespace whygpu {
namespace {

using Build = Installation::Build;

std::string version_file_of(FileView& files, const std::string& directory) {
    const std::string in_package = directory + "/version/__init__.py";
    return files.exists(in_package) ? in_package : directory + "/version.py";
}

std::string core_of(FileView& files, const std::string& directory) {
    const Strings candidates{directory + "/base/libpaddle.so", directory + "/fluid/libpaddle.so",
                             directory + "/fluid/core_avx.so"};
    const std::string* found = find_if(candidates, [&](const std::string& it) { return files.exists(it); });
    return found != nullptr ? *found : candidates.front();
}

Installation inspect_paddle(FileView& files, const Environment& environment, const std::string& directory) {
    const std::string version_file = version_file_of(files, directory);
    Installation it{.directory = directory, .build_source = version_file};
    find_installers(files, environment, "paddle", core_of(files, directory), it);
    it.full_version = assigned(files, version_file, "full_version").value_or("");
    it.version = Version::parse(it.full_version);
    const auto cuda = assigned(files, version_file, "cuda_version");
    it.cuda = Version::parse(cuda.value_or(""));
    if (it.cuda) {
        it.build = Build::cuda;
        it.cuda = it.cuda->series();
        // It only warns about an older minor version.
        if (const auto cudnn = Version::parse(assigned(files, version_file, "cudnn_version").value_or("")))
            it.cudnn = Version::of(cudnn->major, 0);
    } else if (cuda) {
        it.build = Version::parse(assigned(files, version_file, "hip_version").value_or(""))
                       ? Build::other_vendor
                       : Build::cpu;
    }
    return it;
}

/// It links none of NVIDIA's libraries. Builds that come with NVIDIA's wheels open them there, and the others
/// open names with no version, such as libcudnn.so.
void load_paddle(LoadSimulator& loader, const Environment& environment, const Installation& it) {
    FileView& files = loader.files();
    const DlopenResult core = loader.open(core_of(files, it.directory), LinkMap::program, Stage::import);
    loader.find_kernels(
        {"libphi_gpu.so", "libphi_kernel_gpu.so", "libphi.so", "libpaddle.so", "core_avx.so"});
    const auto opener = loader.loaded("libphi") ? loader.loaded("libphi") : core.root;
    if (it.build != Build::cuda || !it.cuda || !opener) return;

    loader.open(libcuda_name, *opener, Stage::gpu_listing);
    const bool has_wheels = assigned(files, it.build_source, "with_pip_cuda_libraries") == "ON";
    for (const std::string stem : {"cublas", "cudnn"}) {
        std::string name = "lib" + stem + ".so";
        if (has_wheels)
            name = stem == "cudnn" ? name + "." + std::to_string(it.cudnn.value_or(Version{}).major)
                                   : soname_in(*it.cuda, stem).value_or(name);
        Strings names{name};
        if (const auto wheel = has_wheels ? find_in_wheels(files, environment, stem, name) : std::nullopt)
            names.insert(names.begin(), *wheel);
        const std::size_t usual = names.size() - 1;
        if (stem == "cudnn") names.push_back("/usr/local/cuda/lib64/" + name);
        loader.open_any(names, usual, *opener, Stage::first_use, {.lazy = true});
    }
    loader.open_cudnn_parts();
}

}  // namespace

FrameworkModel paddle_model() {
    return {.name = "paddle", .inspect = inspect_paddle, .load = load_paddle};
}

}  // namespace whygpu
