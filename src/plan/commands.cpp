#include "plan/commands.hpp"

#include <algorithm>

#include "knowledge/releases.hpp"
#include "util/escape.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu::command {
namespace {

/// PEP 668: the distribution has told pip to keep out.
bool is_externally_managed(const FrameworkSubject& subject) {
    return !subject.python().is_virtual() &&
           subject.files.exists(subject.python().stdlib + "/EXTERNALLY-MANAGED");
}

}  // namespace

std::string line(const Strings& words) {
    return join(collect(words, shell_word), " ");
}

std::string set_variable(const std::string& name, const std::string& value) {
    return "export " + name + "=" + shell_word(value);
}

std::string prepend_to_path(const std::string& name, const Strings& folders) {
    // An empty entry would put the current folder on the path.
    return set_variable(name, join(folders, ":")) + "${" + name + ":+:$" + name + "}";
}

std::string drop_from_library_path(const Subject& subject, const std::string& folder) {
    Strings kept = split(subject.launch.variable_or_empty("LD_LIBRARY_PATH"), ":;");
    std::erase_if(kept, [&](const std::string& entry) {
        return subject.files.real(path::join(subject.launch.folder, entry)) == subject.files.real(folder);
    });
    return words(join(kept, ":"), ":").empty() ? "unset LD_LIBRARY_PATH"
                                               : set_variable("LD_LIBRARY_PATH", join(kept, ":"));
}

std::optional<std::string> leave_pythonpath(const FrameworkSubject& subject) {
    Strings kept = subject.launch.folders_in("PYTHONPATH");
    const auto is_site = [&](const std::string& folder) {
        return subject.files.tidy(folder) == subject.installed().site();
    };
    const bool is_own = path::is_within(subject.installed().site(), subject.python().prefix);
    if (is_own || std::erase_if(kept, is_site) == 0) return std::nullopt;
    return kept.empty() ? "unset PYTHONPATH" : set_variable("PYTHONPATH", join(kept, ":"));
}

std::string pip(const FrameworkSubject& subject, const std::string& verb, const Strings& arguments) {
    const Environment& python = subject.python();
    const bool has_pip = !package_copies(subject.files, python.search_path, "pip").empty();
    const bool use_uv = !has_pip && (python.kind == Environment::Kind::uv ||
                                     !find_program(subject.files, subject.launch, "uv").empty());
    if (verb == "download" && use_uv) {
        Strings words{"uv", "pip", "install", "--dry-run", "--python", python.python};
        append(words, arguments);
        return line(words);
    }
    Strings words = use_uv ? Strings{"uv", "pip", verb, "--python", python.python}
                           : Strings{python.python, "-m", "pip", verb};
    if (verb == "download") append(words, {"-d", in_home(subject, ".cache/wheels")});
    if (verb == "uninstall" && !use_uv) words.emplace_back("-y");
    if (verb == "install" && subject.installed().site() == python.user_site && !use_uv)
        words.emplace_back("--user");
    if (verb != "download" && is_externally_managed(subject)) words.emplace_back("--break-system-packages");
    append(words, arguments);
    const std::string bootstrap = has_pip || use_uv ? "" : line({python.python, "-m", "ensurepip"}) + " && ";
    return bootstrap + line(words);
}

std::optional<std::string> conda_program(const Subject& subject) {
    for (const char* name : {"mamba", "conda", "micromamba"}) {
        if (!find_program(subject.files, subject.launch, name).empty()) return name;
    }
    Strings candidates{subject.launch.variable_or_empty("MAMBA_EXE"),
                       subject.launch.variable_or_empty("CONDA_EXE")};
    if (subject.environment != nullptr) {
        const std::string& prefix = subject.environment->base_prefix;
        candidates.push_back(prefix + "/bin/conda");
        candidates.push_back(path::parent(path::parent(prefix)) + "/bin/conda");
    }
    const std::string* found =
        first_where(candidates, [&](const std::string& it) { return subject.files.is_file(it); });
    return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::string conda(const Subject& subject, const std::string& verb, const std::string& prefix,
                  const Strings& arguments) {
    Strings words{conda_program(subject).value_or("conda"), verb, "-y", "-p", prefix};
    if (verb != "remove") append(words, {"-c", "conda-forge"});
    append(words, arguments);
    return line(words);
}

bool may_install(const FrameworkSubject& subject) {
    const std::string site = leave_pythonpath(subject) ? subject.python().prefix : subject.installed().site();
    const auto& access = subject.files.access(site);
    return (!access.present() || access->write) &&
           (site == subject.python().user_site || !is_externally_managed(subject));
}

Fix for_owner(const FrameworkSubject& subject, Fix fix) {
    if (const auto leave = leave_pythonpath(subject)) fix.commands.insert(fix.commands.begin(), *leave);
    if (may_install(subject)) return fix;
    return {{"fix.by_owner", {{"fix", fix.summary}}}, std::move(fix.commands), true};
}

Fix reinstall_framework(const FrameworkSubject& subject) {
    const Installation& it = subject.installed();
    if (!it.conda.empty()) {
        Strings arguments =
            collect(it.conda, [](const CondaPackage& p) { return p.name + "=" + p.version + "=" + p.build; });
        arguments.insert(arguments.begin(), "--force-reinstall");
        return for_owner(
            subject, {"fix.reinstall", {conda(subject, "install", subject.python().base_prefix, arguments)}});
    }
    const std::string requirement =
        it.owners.empty() ? subject.framework.model->name : it.owners.front().requirement();
    Strings arguments{"--force-reinstall", "--no-deps", requirement};
    if (subject.framework.is("torch") && has_text(requirement, "+")) {
        append(arguments, {"--index-url", pytorch_index(after(requirement, "+"))});
    }
    return for_owner(subject, {"fix.reinstall", {pip(subject, "install", arguments)}});
}

std::string whygpu(const Subject& subject, const Strings& arguments) {
    Strings words{"whygpu"};
    append(words, arguments);
    append(words, subject.launch.arguments);
    return line(words);
}

std::string in_home(const Subject& subject, const std::string& name) {
    return path::join(subject.launch.variable("HOME").value_or(subject.launch.folder), name);
}

}  // namespace whygpu::command
