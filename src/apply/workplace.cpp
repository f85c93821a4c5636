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

/// A file that sends all of pip's installs elsewhere, where no undo would find them. No variable overrides
/// it.
std::optional<std::string> redirecting_config(const Setting& setting, const Variables& variables) {
    const Launch own{.variables = variables};
    const std::string home = own.variable_or_empty("HOME");
    for (const std::string& file :
         {own.variable_or_empty("PIP_CONFIG_FILE"),
          own.variable("XDG_CONFIG_HOME").value_or(home + "/.config") + "/pip/pip.conf",
          home + "/.pip/pip.conf", setting.environment->prefix + "/pip.conf", std::string("/etc/pip.conf")}) {
        for (const std::string& line : setting.files.lines(file, "=").or_empty()) {
            if (contains(Strings{"target", "prefix", "root"}, trim(before(line, "=")))) return file;
        }
    }
    return std::nullopt;
}

}  // namespace

Result<void> Workplace::run(const action::Install& install) const {
    Variables variables = own_variables();
    variables["PATH"] = launch.variable_or_empty("PATH");
    variables["PIP_USER"] = "0";  // A step that means --user says so.
    for (const char* name : {"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"}) variables.erase(name);
    if (install.manager == action::Install::Manager::pip) {
        if (const auto file = redirecting_config(FreshLook(*this).setting(), variables))
            return failure(*file + " makes pip install outside this environment");
    }
    for (const Strings& words : install.programs) {
        progress({"repair.running", {{"command", command::line(words)}}});
        os::Program program{words, variables, [this] { return os::pass_on(journal.lock()); }};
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
    return collect(distributions_in(look.files(), place, "[!~]*"), &Distribution::state);
}

Strings Workplace::entries(const std::string& site) const {
    FreshLook look(*this);
    Strings names = look.files().list(site, "*").or_empty();
    for (const std::string& name : look.files().list(site + "/nvidia", "*").or_empty())
        names.push_back("nvidia/" + name);
    return names;
}

os::Io<void> Workplace::put(const std::string& path, std::string_view text) const {
    return os::replace_file(root + path, text, journal.scratch_file());
}

Strings Workplace::vacated() const {
    Strings paths;
    for (const Change& it : journal.changes()) {
        if (it.kind == Change::Kind::aside && !os::entry_at(root + it.path)) add_once(paths, it.path);
    }
    return paths;
}

std::string Workplace::fingerprint(const std::string& path) const {
    const auto entry = os::entry_at(root + path);
    if (!entry) return {};
    // conda keeps files for itself, which come and go.
    if (entry->is_folder())
        return std::to_string(os::count_files(root + path, {"conda-meta", ".messages.txt"})) + " files";
    return std::to_string(entry->size) + " bytes at " + std::to_string(entry->modified.count());
}

Result<void> explained(const os::Io<void>& outcome, const std::string& verb, const std::string& path) {
    return outcome.map_error(
        [&](std::error_code error) { return "cannot " + verb + " " + path + ": " + error.message(); });
}

}  // namespace whygpu
