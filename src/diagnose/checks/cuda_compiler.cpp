#include "base/util/path.hpp"
#include "diagnose/checks/checks.hpp"
#include "diagnose/checks/compiling.hpp"
#include "diagnose/fixes/other_build.hpp"
#include "diagnose/fixes/package_managers.hpp"
#include "diagnose/fixes/shell_commands.hpp"
#include "diagnose/toolkits/compilers.hpp"

namespace whygpu::checks {
namespace {

void check_host_compiler(const FrameworkContext& context, const std::string& home, const Version& cuda,
                         bool fatal, Findings& findings) {
    const HostCompiler compiler = find_host_compiler(context.files, context.launch, home + "/bin/nvcc");
    const auto newest = newest_gcc_for(context.files, home, cuda);
    if (!compiler.path.empty() && (!compiler.gcc || !newest)) {
        findings.undetermined({"undetermined.host_compiler", {{"path", compiler.path}, {"cuda", cuda}}});
        return;
    }
    if (compiler.gcc && newest && *compiler.gcc <= *newest) return;

    Finding& finding =
        compiler.gcc && newest
            ? findings
                  .problem("host-compiler-unsupported", fatal, Effect::compiling_fails,
                           {"host-compiler-unsupported.summary", {{"cuda", cuda}, {"gcc", *compiler.gcc}}})
                  .because(
                      {"host-compiler-unsupported.limit", {{"path", compiler.path}, {"newest", *newest}}})
            : findings.problem("compiler-missing", fatal, Effect::compiling_fails, "compiler-missing.host")
                  .because("compiler-missing.host_why");

    const auto use = [](const std::string& gcc, const std::string& gxx) {
        return command::set_variable("CC", gcc) + " && " + command::set_variable("CXX", gxx) + " && " +
               command::set_variable("NVCC_PREPEND_FLAGS", "-ccbin " + gxx);
    };
    constexpr int oldest_gcc = 5;
    for (int major = newest.value_or(0); major >= oldest_gcc; --major) {
        const std::string gxx = find_program(context.files, context.launch, "g++-" + std::to_string(major));
        if (gxx.empty()) continue;
        finding.fix({"host-compiler-unsupported.installed", {{"gcc", major}}},
                    {use(replace_all(gxx, "/g++-", "/gcc-"), gxx)});
        return;
    }
    const std::string prefix = command::new_in_home(context, "gcc-for-cuda-" + cuda.text);
    finding.fix(
        "host-compiler-unsupported.install",
        {command::conda(context, "create", prefix, {newest ? "gxx=" + std::to_string(*newest) : "gxx"}),
         use(prefix + "/bin/gcc", prefix + "/bin/g++")});
}

}  // namespace

void cuda_compiler(const FrameworkContext& context, Findings& findings) {
    const FrameworkInfo& info = context.framework.info();
    if (info.nvcc.empty()) return;
    const bool fatal = info.nvcc == "required";
    const CudaHome home = find_cuda_home(context);
    const std::string nvcc = path::join(home.directory, "bin/nvcc");
    if (!context.files.is_file(nvcc)) {
        Finding& finding =
            fatal ? findings.error("compiler-missing", Effect::compiling_fails, "compiler-missing.nvcc")
                  : findings.note("harmless-notice", "compiler-missing.nvcc_optional");
        explain_missing_nvcc(context, home, finding);
        return;
    }

    const auto version = cuda_tool_version(context.files, nvcc);
    const auto& cuda = context.installed().cuda;
    if (!version) {
        findings.undetermined({"undetermined.tool", {{"path", nvcc}}});
        return;
    }
    if (cuda && version->major != cuda->major) {
        Finding& finding = findings.problem(
            "toolkit-mismatch", fatal, Effect::compiling_fails,
            {"toolkit-mismatch.summary",
             {{"version", *version}, {"framework", context.framework.title()}, {"cuda", *cuda}}});
        finding.because({"toolkit-mismatch.which",
                         {{"path", nvcc}, {"source", home.source.empty() ? home.directory : home.source}}});
        finding.so(fatal ? "toolkit-mismatch.refused" : "toolkit-mismatch.custom_ops");
        offer_toolkit(context, home.directory, finding);
        return;
    }
    if (const Strings missing =
            missing_parts(context.files, path::parent(path::parent(context.files.real(nvcc))));
        !missing.empty()) {
        Finding& finding = findings.problem("compiler-missing", fatal, Effect::compiling_fails,
                                            {"compiler-missing.parts", {{"parts", missing}}});
        finding.because({"toolkit-mismatch.which",
                         {{"path", nvcc}, {"source", home.source.empty() ? home.directory : home.source}}});
        offer_toolkit(context, home.directory, finding);
        return;
    }
    if (Finding* finding = check_compiler_age(context, nvcc, *version, fatal, findings)) {
        const std::string highest = find_cuda_release(*version)->highest_capability.text;
        if (!info.architectures_variable.empty())
            finding->fix("compiler-too-old.ptx",
                         {command::set_variable(info.architectures_variable, highest + "+PTX")});
        if (cuda && *version < *cuda) offer_toolkit(context, home.directory, *finding);
        if (finding->fixes.empty()) finding->fix(plan::build_for_this_machine(context));
    }
    check_host_compiler(context, home.directory, *version, fatal, findings);
}

}  // namespace whygpu::checks
