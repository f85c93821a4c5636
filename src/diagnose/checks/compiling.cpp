#include "diagnose/checks/compiling.hpp"

#include <algorithm>

#include "base/util/path.hpp"
#include "diagnose/fixes/cuda_runtime.hpp"
#include "diagnose/fixes/package_managers.hpp"
#include "diagnose/fixes/shell_commands.hpp"

namespace whygpu::checks {

CudaHome find_cuda_home(const CheckContext& context) {
    for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
        const std::string value = context.launch.variable_or_empty(name);
        if (!value.empty()) return {path::join(context.launch.directory, value), name};
    }
    const std::string nvcc = find_program(context.files, context.launch, "nvcc");
    if (!nvcc.empty()) return {path::parent(path::parent(nvcc)), "PATH"};
    return {"/usr/local/cuda", ""};
}

Strings missing_parts(FileView& files, const std::string& home) {
    const auto has_any = [&](std::initializer_list<const char*> patterns) {
        return std::ranges::any_of(patterns,
                                   [&](const char* pattern) { return !files.expand(home, pattern).empty(); });
    };
    Strings missing;
    if (!has_any({"nvvm/bin/cicc", "bin/cicc", "lib/nvidia-cuda-toolkit/bin/cicc"}))
        missing.emplace_back("cicc");
    if (!has_any({"include/cuda_runtime.h", "targets/*/include/cuda_runtime.h"}))
        missing.emplace_back("cuda_runtime.h");
    return missing;
}

void offer_toolkit(const WorkloadContext& context, const std::string& current, Finding& finding) {
    const Version cuda = context.workload.cuda.value_or(Version{});
    const auto use = [](const std::string& root) {
        return Steps{command::set_variable("CUDA_HOME", root),
                     command::prepend_to_path("PATH", {root + "/bin"})};
    };
    if (const auto root = toolkit_with(context, "bin/nvcc");
        root && *root != context.files.real(current) && missing_parts(context.files, *root).empty()) {
        finding.fix({"compiler.use_toolkit", {{"root", *root}}}, use(*root));
        return;
    }
    const bool from_conda = cuda.major >= 12 && command::conda_program(context);
    const std::string prefix =
        (from_conda ? command::new_in_home : command::in_home)(context, "cuda-" + cuda.text);
    Steps commands = use(prefix);
    if (from_conda) {
        commands.insert(commands.begin(),
                        command::conda(context, "create", prefix, {"cuda-toolkit=" + cuda.text}));
        finding.fix({"compiler.install", {{"cuda", cuda}}}, commands);
    } else {
        const Fix unpack = plan::unpack_runtime(context, {cuda});
        commands.insert(commands.begin(), unpack.steps.front());
        finding.fix(unpack.summary, commands);
    }
}

void explain_missing_nvcc(const WorkloadContext& context, const CudaHome& home, Finding& finding) {
    finding.because(home.source.empty() ? Message("compiler-missing.no_home")
                                        : Message("compiler-missing.bad_home",
                                                  {{"variable", home.source}, {"folder", home.directory}}));
    finding.because("compiler-missing.runtime_only");
    offer_toolkit(context, home.directory, finding);
}

Finding* check_compiler_age(const FrameworkContext& context, const std::string& tool, const Version& version,
                            bool fatal, Findings& findings) {
    const CudaRelease* release = find_cuda_release(version);
    for (const Gpu& gpu : context.hardware.to_serve()) {
        if (release == nullptr || !gpu.capability || *gpu.capability <= release->highest_capability) continue;
        Finding& finding =
            findings.problem("compiler-too-old", fatal, Effect::compiling_fails,
                             {"compiler-too-old.summary",
                              {{"tool", path::name(tool)}, {"version", version}, {"gpu", gpu.name}}});
        finding.because(
            {"compiler-too-old.range",
             {{"path", tool}, {"highest", release->highest_capability}, {"capability", *gpu.capability}}});
        if (const CudaRelease* first = first_cuda_for(*gpu.capability))
            finding.because({"compiler-too-old.needs", {{"cuda", first->version}}});
        return &finding;
    }
    return nullptr;
}

std::optional<std::string> toolkit_with(const WorkloadContext& context, const std::string& file) {
    const Version cuda = context.workload.cuda.value_or(Version{});
    std::optional<std::string> best;
    for (const Toolkit& toolkit : context.toolkits.all()) {
        // Another environment's bin would bring its Python along.
        if (!toolkit.cuda || toolkit.cuda->major != cuda.major || toolkit.holds_other_libraries ||
            toolkit.origin == Toolkit::Origin::package_cache ||
            !context.files.exists(path::join(toolkit.root, file)))
            continue;
        if (*toolkit.cuda == cuda) return toolkit.root;
        if (!best) best = toolkit.root;
    }
    return best;
}

}  // namespace whygpu::checks
