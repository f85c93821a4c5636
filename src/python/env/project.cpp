#include "python/env/project.hpp"

#include <algorithm>

#include "base/util/digest.hpp"
#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "python/env/discovery.hpp"

namespace whygpu {
namespace {

bool has_table(FileView& files, const std::string& manifest, const std::string& table) {
    return !files.lines(manifest, "[" + table, LineFilter::starting_with).or_empty().empty();
}

/// The string that a TOML file gives a key, under whichever table.
std::optional<std::string> toml_string(FileView& files, const std::string& file, const std::string& key) {
    const auto value = files.value_after(file, key + " =");
    return value ? std::optional(std::string(trim(*value, "\"'"))) : std::nullopt;
}

/// Poetry takes a setting from a variable, then from the project, then from the user's file.
std::optional<std::string> poetry_setting(FileView& files, const ProcessSpec& launch, const std::string& root,
                                          const std::string& variable, const std::string& key) {
    const std::string home = launch.variable_or_empty("HOME");
    const std::string user =
        launch.variable("POETRY_CONFIG_DIR")
            .value_or(launch.variable("XDG_CONFIG_HOME").value_or(home + "/.config") + "/pypoetry");
    std::optional<std::string> value = launch.variable(variable);
    for (const std::string& file : {root + "/poetry.toml", user + "/config.toml"}) {
        if (!value) value = toml_string(files, file, key);
    }
    return value && value->starts_with("~/") ? home + value->substr(1) : value;
}

/// Poetry names an environment NAME-HASH-pyX.Y, where HASH is of the project's real path.
std::string poetry_environment(FileView& files, const ProcessSpec& launch, const std::string& root) {
    constexpr std::size_t hash_length = 8;
    const std::string home = launch.variable_or_empty("HOME");
    const std::string cache =
        poetry_setting(files, launch, root, "POETRY_CACHE_DIR", "cache-dir")
            .value_or(launch.variable("XDG_CACHE_HOME").value_or(home + "/.cache") + "/pypoetry");
    const std::string directory =
        path::join(root, replace_all(poetry_setting(files, launch, root, "POETRY_VIRTUALENVS_PATH", "path")
                                         .value_or("{cache-dir}/virtualenvs"),
                                     "{cache-dir}", cache));
    const std::string digest = sha256_of(files.real(root));
    const Strings found = filter(
        files.expand(directory, "*-" + std::string(hash_length, '?') + "-py[23].*"),
        [&](const std::string& it) {
            return digest.starts_with(hex_of_base64(it.substr(it.rfind("-py") - hash_length, hash_length)));
        });
    if (found.size() < 2) return found.empty() ? "" : found.front();

    // There is one for each Python, and `poetry env use` records its choice.
    const std::string stem = found.front().substr(0, found.front().rfind("-py"));
    const Strings& lines = files.lines(directory + "/envs.toml").or_empty();
    const auto table = std::ranges::find_if(
        lines, [&](const std::string& it) { return trim(it, "[\"]") == path::name(stem); });
    const auto minor =
        std::find_if(table, lines.end(), [](const std::string& it) { return it.starts_with("minor"); });
    return minor != lines.end() ? stem + "-py" + std::string(trim(after(*minor, "="), " \"")) : "";
}

std::optional<Project> project_in(FileView& files, const ProcessSpec& launch, const std::string& root) {
    const std::string manifest = path::join(root, "pyproject.toml");
    const auto has = [&](const char* name) { return files.is_file(path::join(root, name)); };
    std::string tool;
    Strings prefixes{path::join(root, ".venv")};
    if (has("pixi.toml") || has_table(files, manifest, "tool.pixi")) {
        tool = "pixi";
        prefixes = {path::join(root, ".pixi/envs/default")};
    } else if (has("uv.lock")) {
        tool = "uv";
        prefixes = {path::join(root, launch.variable("UV_PROJECT_ENVIRONMENT").value_or(".venv"))};
    } else if (has("poetry.lock") || has_table(files, manifest, "tool.poetry")) {
        tool = "Poetry";
        prefixes.push_back(poetry_environment(files, launch, root));
    } else if (!has("pyproject.toml") && files.real(root) == files.real(launch.variable_or_empty("HOME"))) {
        return std::nullopt;
    }
    const std::string* prefix = find_if(
        prefixes, [&](const std::string& it) { return !it.empty() && !python_of_prefix(files, it).empty(); });
    return prefix != nullptr ? std::optional(Project{tool, root, files.tidy(*prefix)}) : std::nullopt;
}

}  // namespace

std::optional<Project> find_project(FileView& files, const ProcessSpec& launch) {
    for (std::string directory = launch.directory; directory.size() > 1;
         directory = path::parent(directory)) {
        if (auto project = project_in(files, launch, directory)) return project;
    }
    return std::nullopt;
}

bool has_active_environment(FileView& files, const ProcessSpec& launch) {
    const bool is_base = launch.variable("CONDA_DEFAULT_ENV") == "base";
    if (!launch.variable_or_empty("VIRTUAL_ENV").empty()) return true;
    if (!launch.variable_or_empty("CONDA_PREFIX").empty() && !is_base) return true;
    // Images and job scripts often put an environment on PATH and set nothing else.
    const std::string prefix = path::parent(path::parent(launch.python));
    return !launch.python.empty() &&
           (files.is_file(prefix + "/pyvenv.cfg") || path::name(path::parent(prefix)) == "envs");
}

bool has_unread_activation(FileView& files, const Project& project) {
    return project.tool == "pixi" &&
           std::ranges::any_of(words("pixi.toml pyproject.toml"), [&](const std::string& name) {
               const std::string manifest = path::join(project.root, name);
               return !files.lines(manifest, "LD_LIBRARY_PATH").or_empty().empty() ||
                      !files.lines(manifest, "scripts =", LineFilter::starting_with).or_empty().empty();
           });
}

}  // namespace whygpu
