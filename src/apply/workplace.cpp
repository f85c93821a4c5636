#include "apply/workplace.hpp"

#include "os/program.hpp"
#include "plan/commands.hpp"
#include "probe/process.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu {
namespace {

/// An address with a password or a token in it is not written down.
std::string public_url(FileView& files, const CondaPackage& package) {
    const std::string url(trim(files.value_after(package.record, "\"url\":").value_or(""), "\", "));
    return has_text(url, "@") || has_text(url, "/t/") || has_text(url, "?") || !has_text(url, "://") ? ""
                                                                                                     : url;
}

}  // namespace

Result<void> Workplace::run(const action::Install& install) const {
    for (const Strings& words : install.programs) {
        progress({"repair.running", {{"command", command::line(words)}}});
        os::Program program{words, own_variables(), [this] { return os::pass_on(journal.lock()); }};
        program.variables["PATH"] = launch.variable_or_empty("PATH");
        if (!has_text(words.front(), "/"))
            program.arguments.front() = find_program(FreshLook(*this).files(), launch, words.front());
        if (program.arguments.front().empty()) return failure(words.front() + " is not on PATH");
        if (const auto ran = os::run_aloud(program); !ran)
            return failure((contains(words, "pip") ? "pip" : path::name(words.front())) +
                           " failed: " + ran.error());
    }
    return {};
}

std::vector<PackageState> Workplace::packages(Change::Kind manager, const std::string& place) const {
    FreshLook look(*this);
    if (manager == Change::Kind::conda) {
        return collect(conda_packages(look.files(), place, "*"), [&](const CondaPackage& it) {
            return PackageState{it.name, it.version + "=" + it.build, public_url(look.files(), it)};
        });
    }
    // pip puts a tilde before what it is in the middle of removing.
    return collect(distributions_in(look.files(), place, "[!~]*"), [](const Distribution& it) {
        return PackageState{replace_all(to_lower(it.name), ".", "-"), it.version};
    });
}

os::Io<void> Workplace::put(const std::string& path, std::string_view text,
                            std::optional<mode_t> mode) const {
    const std::string scratch = journal.scratch_file();
    return os::remove_file(scratch)
        .and_then([&] { return os::write_new_file(scratch, text, mode); })
        .and_then([&] { return os::move(scratch, root + path); });
}

Result<void> explained(const os::Io<void>& outcome, const std::string& verb, const std::string& path) {
    return outcome.map_error(
        [&](std::error_code error) { return "cannot " + verb + " " + path + ": " + error.message(); });
}

}  // namespace whygpu
