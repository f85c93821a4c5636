#include "probe/target.hpp"

#include "python/activation.hpp"
#include "python/discovery.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu {
namespace {

std::string absolute(FileView& files, const Launch& shell, const std::string& typed) {
    // The shell leaves the tilde in --env=~/x alone.
    const std::string expanded =
        typed.starts_with("~/") ? shell.variable_or_empty("HOME") + typed.substr(1) : typed;
    return files.tidy(path::join(shell.folder, expanded));
}

Launch activated(FileView& files, Launch launch, const std::string& prefix) {
    launch.python = python_of_prefix(files, prefix);
    activate(files, prefix, launch);
    return launch;
}

Result<std::string> find_prefix(FileView& files, const Launch& shell, const std::string& typed) {
    if (!has_text(typed, "/")) {
        const std::vector<KnownEnvironment> known = known_environments(files, shell);
        if (const auto* named =
                first_where(known, [&](const KnownEnvironment& it) { return it.name == typed; }))
            return named->prefix;
        if (typed.empty() || !files.is_folder(absolute(files, shell, typed))) {
            Strings names;
            for (const KnownEnvironment& it : known) add_once(names, it.name);
            return failure("no environment is called \"" + typed + "\"; give its folder instead" +
                           (names.empty() ? "" : ", or one of: " + join(names, ", ")));
        }
    }
    const std::string prefix = absolute(files, shell, typed);
    if (files.resolve(prefix + "/bin").outcome == Resolved::Outcome::denied)
        return failure(prefix + ": Permission denied");
    if (!files.is_folder(prefix)) return failure(prefix + " is not a folder");
    return prefix;
}

Result<Launch> launch_in(FileView& files, const Launch& shell, const std::string& typed) {
    const auto prefix = find_prefix(files, shell, typed);
    if (!prefix) return failure(prefix.error());
    if (python_of_prefix(files, *prefix).empty()) return failure(*prefix + " has no bin/python");
    return activated(files, shell, *prefix);
}

Result<Launch> launch_with(FileView& files, Launch launch, const std::string& typed) {
    launch.python =
        has_text(typed, "/") ? absolute(files, launch, typed) : find_program(files, launch, typed);
    if (launch.python.empty()) return failure("\"" + typed + "\" is not on PATH");
    if (files.is_folder(launch.python)) {
        const std::string folder = launch.python;
        launch.python = python_of_prefix(files, folder);
        if (launch.python.empty()) return failure(folder + " is a folder with no bin/python");
    }
    return launch;
}

}  // namespace

Result<std::vector<Launch>> launches_for(const Target& target, FileView& files, const Launch& shell) {
    const auto only = [](Launch launch) { return std::vector<Launch>{std::move(launch)}; };
    if (target.python) return launch_with(files, shell, *target.python).map(only);
    if (target.environment) return launch_in(files, shell, *target.environment).map(only);

    std::vector<Launch> launches{shell};
    launches.front().python = default_python(files, shell);
    if (!target.all_environments) return launches;

    const auto current = read_environment(files, launches.front());
    for (const KnownEnvironment& known : known_environments(files, shell)) {
        const bool is_current = current && files.real(current->prefix) == files.real(known.prefix);
        if (!is_current && !python_of_prefix(files, known.prefix).empty())
            launches.push_back(activated(files, shell, known.prefix));
    }
    if (launches.size() > 1 && launches.front().python.empty()) launches.erase(launches.begin());
    return launches;
}

Launch launch_of(int pid, const RunningProcess& process, FileView& files) {
    Launch launch{process.executable, process.variables, process.folder, pid, process.mapped};
    const std::string& typed = process.started_as;
    for (const std::string& candidate :
         {has_text(typed, "/") ? path::join(launch.folder, typed) : find_program(files, launch, typed),
          launch.variable_or_empty("VIRTUAL_ENV") + "/bin/python"}) {
        if (files.real(candidate) != process.executable) continue;
        launch.python = files.tidy(candidate);
        break;
    }
    return launch;
}

}  // namespace whygpu
