#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/checks/checks.hpp"
#include "diagnose/checks/compiling.hpp"
#include "diagnose/fixes/package_managers.hpp"
#include "diagnose/fixes/shell_commands.hpp"
#include "python/packages/version_spec.hpp"

namespace whygpu::checks {
namespace {

/// triton runs CC if it is set, and otherwise gcc or clang.
bool has_c_compiler(const CheckContext& context) {
    const auto chosen = context.launch.variable("CC");
    const Strings candidates = chosen ? Strings{*chosen} : Strings{"gcc", "clang"};
    return std::ranges::any_of(candidates, [&](const std::string& it) {
        return has_text(it, "/") ? context.files.is_file(path::join(context.launch.directory, it))
                                 : !find_program(context.files, context.launch, it).empty();
    });
}

bool has_python_header(const CheckContext& context, const std::string& directory) {
    Strings directories{directory, directory + "m", directory + "t"};
    for (const char* variable : {"CPATH", "C_INCLUDE_PATH"})
        append(directories, context.launch.directories_in(variable));
    return std::ranges::any_of(directories, [&](const std::string& it) {
        return context.files.resolve(it + "/Python.h").outcome != Resolved::Outcome::absent;
    });
}

void offer_c_compiler(const PackageContext& context, Finding& finding) {
    if (const auto chosen = context.launch.variable("CC")) {
        finding.because({"package.bad_cc", {{"value", *chosen}}})
            .fix({"package.unset", {{"variable", "CC"}}}, {"unset CC"});
        return;
    }
    finding.because("package.no_cc_on_path");
    const Environment& python = *context.environment;
    if (python.kind == Environment::Kind::conda) {
        finding.fix({command::for_owner(
            context, {"package.install_gcc", {command::conda(context, "install", python.prefix, {"gcc"})}})});
    } else {
        const std::string prefix = command::new_in_home(context, "gcc");
        finding.fix("package.install_gcc", {command::conda(context, "create", prefix, {"gcc"}).command,
                                            command::set_variable("CC", prefix + "/bin/gcc")});
    }
}

void offer_python_header(const PackageContext& context, const std::string& directory, Finding& finding) {
    const std::string version = context.environment->version.series().text;
    const std::string prefix = command::new_in_home(context, "python-" + version + "-headers");
    finding.because({"package.no_header_in", {{"folder", directory}}})
        .fix("package.install_headers",
             {command::conda(context, "create", prefix, {"python=" + version}).command,
              command::prepend_to_path("CPATH", {prefix + "/include/python" + version}).command});
    if (context.environment->base_prefix == "/usr") {
        const bool is_debian = context.files.exists("/etc/debian_version");
        finding.fix_as_root("package.system_headers",
                            {is_debian ? "sudo apt-get install python" + version + "-dev"
                                       : "sudo dnf install python" + version + "-devel"});
    }
}

}  // namespace

/// Some packages compile their kernels as they run.
void package_compilers(const PackageContext& context, Findings& findings) {
    const KnownPackage* known = context.gpu_package.known;
    if (known == nullptr) return;
    const PythonPackage& package = context.package();
    const bool is_vital =
        !known->needs_compiler.empty() && satisfies(VersionRules::pip, package.version, known->for_versions);
    const std::string& compiler = is_vital ? known->needs_compiler : known->uses_compiler;
    const auto report = [&](const char* what, Effect effect) -> Finding& {
        return findings.problem("compiler-missing", is_vital, effect,
                                {is_vital ? "package.cannot_start" : "package.cannot_compile",
                                 {{"package", package.title()}, {"what", Message(what)}}});
    };

    if (compiler == "nvcc") {
        const CudaHome home = find_cuda_home(context);
        if (context.files.resolve(home.directory + "/bin/nvcc").outcome != Resolved::Outcome::absent) return;
        Finding& finding = report("package.nvcc", Effect::import_fails);
        finding.so(is_vital ? Message("symptom.import", {{"module", context.workload.name}})
                            : Message("package.no_operations"));
        explain_missing_nvcc(context, home, finding);
    } else if (compiler == "cc") {
        const std::string include =
            context.environment->base_prefix + "/include/python" + context.environment->version.series().text;
        if (!has_c_compiler(context))
            offer_c_compiler(context, report("package.cc", Effect::work_fails).so("package.no_kernels"));
        if (!has_python_header(context, include))
            offer_python_header(context, include,
                                report("package.python_h", Effect::work_fails).so("package.no_kernels"));
    }
}

}  // namespace whygpu::checks
