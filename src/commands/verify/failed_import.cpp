#include "commands/verify/failed_import.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "diagnose/fixes/package_managers.hpp"
#include "diagnose/fixes/shell_commands.hpp"
#include "python/env/statements.hpp"
#include "python/packages/packages.hpp"
#include "python/packages/requirement.hpp"

namespace whygpu {
namespace {

struct Cause {
    FindingId id;
    const char* summary;
    Strings signs;
};

const Cause& cause_of(const std::string& error) {
    static const std::vector<Cause> causes{
        {"library-missing", "import_failed.library", {"cannot open shared object"}},
        {"cxx-runtime-too-old", "import_failed.runtime", {"GLIBCXX_", "CXXABI_", "GLIBC_"}},
        {"extension-abi-mismatch", "import_failed.symbol", {"undefined symbol", "does not exist"}},
        {"library-unloadable",
         "import_failed.damaged",
         {"invalid ELF header", "file too short", "Bus error", "does not define module export"}},
        {"dependency-missing",
         "import_failed.missing",
         {"No module named", "PackageNotFoundError", "distribution was not found"}},
        {"dependency-mismatch",
         "import_failed.mismatch",
         {"cannot import name", "has no attribute", "_ARRAY_API", "numpy.", "rotobuf", "Descriptors cannot",
          "is required"}},
        {"framework-failed", "import_failed.other", {""}}};
    return *find_if(causes, [&](const Cause& cause) {
        return std::ranges::any_of(cause.signs, [&](const std::string& it) { return has_text(error, it); });
    });
}

/// From "cannot import name 'A' from 'b.c'". Empty unless b is the name of another installed package.
std::string package_that_lacks_name(const std::string& error, const ExaminedPackage& importer,
                                    FileView& files) {
    const std::string module(leading_identifier(after(after(error, "cannot import name "), " from '")));
    const bool is_other = !module.empty() && !contains(importer.imports, module) &&
                          !distributions_in(files, importer.site, module).empty();
    return is_other ? normalised_package_name(module) : "";
}

}  // namespace

void report_failed_import(const TestRun& test, const ExaminedPackage& package, bool fatal,
                          const EnvContext& context, Findings& findings) {
    const Cause& cause = cause_of(test.detail);
    Finding& finding = findings.problem(cause.id, fatal, Effect::import_fails,
                                        {cause.summary, {{"package", package.title()}}});
    finding.packages = {package.name};
    finding.because(test.status == TestRun::Status::timed_out
                        ? Message("proof.timed_out", {{"work", Message("proof.import")}})
                        : Message("import_failed.error", {{"detail", test.detail}}));
    if (!fatal) finding.so("package.optional");
    if (const std::string other = package_that_lacks_name(test.detail, package, context.files);
        !other.empty()) {
        finding.fix("import_failed.upgrade",
                    {command::pip_upgrade(context, package.site, {package.name, other})});
    } else if (cause.id == "dependency-missing" || cause.id == "dependency-mismatch") {
        finding.fix("import_failed.resolve",
                    {command::pip(context, package.site, "install", {package.name + "==" + package.version})
                         .command});
    }
    finding.fix("import_failed.traceback",
                {command::line({context.launch.python, "-c", "import " + join(package.imports, ", ")})});
}

}  // namespace whygpu
