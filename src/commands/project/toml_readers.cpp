#include <algorithm>
#include <map>

#include <toml++/toml.h>

#include "base/output/catalogue.hpp"
#include "base/util/lists.hpp"
#include "commands/port/envfile/envfile.hpp"
#include "commands/project/readers.hpp"
#include "commands/project/torch_builds.hpp"
#include "python/packages/requirement.hpp"

namespace whygpu::project {
namespace {

using envfile::Manager;
using TomlView = toml::node_view<const toml::node>;

Result<toml::table> parse_toml(std::string_view text) {
    // The parser recurses on dotted keys.
    constexpr std::size_t max_dots = 2000;
    std::size_t line = 1;
    std::size_t dots = 0;
    for (const char c : text) {
        line += c == '\n' ? 1U : 0U;
        dots = c == '\n' ? 0 : dots + (c == '.' ? 1U : 0U);
        if (dots > max_dots) return envfile::error_at(line, "project_error.too_deep");
    }
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        return envfile::error_at(error.source().begin.line,
                                 {"report.text", {{"text", std::string(error.description())}}});
    }
}

std::string text_of(TomlView node) {
    return node.value_or(std::string());
}

/// The elements of an array, or else the one value.
std::vector<TomlView> items_of(TomlView node) {
    std::vector<TomlView> items;
    if (const toml::array* array = node.as_array()) {
        for (const toml::node& it : *array) items.emplace_back(&it);
    } else if (node) {
        items.push_back(node);
    }
    return items;
}

std::map<std::string, TomlView> entries_of(TomlView node) {
    std::map<std::string, TomlView> entries;
    if (const toml::table* table = node.as_table()) {
        for (const auto& [key, value] : *table) entries.emplace(key.str(), &value);
    }
    return entries;
}

bool is_locked_for_linux(TomlView package) {
    std::vector<TomlView> markers = items_of(package["resolution-markers"]);
    if (package["markers"].is_string()) markers.push_back(package["markers"]);
    for (const auto& [group, marker] : entries_of(package["markers"])) markers.push_back(marker);
    return markers.empty() ||
           std::ranges::any_of(markers, [](TomlView it) { return applies_on_linux(text_of(it)); });
}

/// Poetry's ^2.4 and ~2.4, and its bare version.
std::string from_poetry_notation(const std::string& spec) {
    const auto version = Version::parse(trim(spec, "^~"));
    if (!version || spec.starts_with("~=")) return spec == "*" ? "" : spec;
    if (is_digit(spec.front())) return "==" + spec;
    const bool keeps_minor = spec.starts_with('~') || version->major == 0;
    return ">=" + spec.substr(1) + ",<" +
           (keeps_minor ? Version::of(version->major, version->minor + 1)
                        : Version::of(version->major + 1, 0))
               .text;
}

class ManifestReader {
public:
    ManifestReader(TomlView root, TomlView pixi) : root_(root), pixi_(pixi) {}

    Result<PlannedInstall> read() && {
        std::vector<TomlView> requirements = items_of(root_["project"]["dependencies"]);
        for (const TomlView groups :
             {root_["project"]["optional-dependencies"], root_["dependency-groups"]}) {
            for (const auto& [name, list] : entries_of(groups)) append(requirements, items_of(list));
        }
        for (const TomlView it : filter(requirements, &TomlView::is_string)) {
            const auto package = envfile::parse_requirement(text_of(it));
            if (!package)
                return envfile::error_at(it.node()->source().begin.line, "project_error.no_requirement");
            add_with_uv_sources(*package);
        }
        for (const auto& [name, specs] : entries_of(root_["tool"]["poetry"]["dependencies"])) {
            for (const TomlView it : items_of(specs)) add_from_poetry(name, it);
        }
        if (pixi_) read_pixi();
        if (contains(transform(items_of(root_["project"]["dynamic"]), text_of), "dependencies"))
            plan_.unread.emplace_back("[project] dynamic");
        return std::move(plan_);
    }

private:
    void add(const envfile::Package& package, const std::string& index) {
        auto it = planned_from(package, Manager::pip);
        if (!it) return;
        it->variant = variant_of_index(index);
        plan_.packages.push_back(std::move(*it));
    }

    static std::string url_of_index(TomlView indexes, const std::string& name) {
        for (const TomlView it : items_of(indexes)) {
            // An index that is not explicit serves every package that it has.
            const bool is_general = !it["explicit"].value_or(false) &&
                                    text_of(it["priority"]) != "explicit" &&
                                    !variant_of_index(text_of(it["url"])).empty();
            if (name.empty() ? is_general : text_of(it["name"]) == name) return text_of(it["url"]);
        }
        return {};
    }

    void add_with_uv_sources(envfile::Package package) {
        const TomlView uv = root_["tool"]["uv"];
        const auto sources = filter(items_of(uv["sources"][package.key(Manager::pip)]),
                                    [](TomlView it) { return applies_on_linux(text_of(it["marker"])); });
        for (const TomlView it : sources) {
            if (!it["index"])
                package.url = it["url"].value_or(text_of(it["path"]).empty() ? "git" : text_of(it["path"]));
            add(package, url_of_index(uv["index"], text_of(it["index"])));
        }
        if (!sources.empty()) return;
        std::string index = url_of_index(uv["index"], "");
        for (const TomlView it : items_of(uv["extra-index-url"])) index += " " + text_of(it);
        // Poetry names a package's source in a table of its own.
        if (!root_["tool"]["poetry"]["dependencies"][package.name])
            add(package, index + " " + text_of(uv["index-url"]));
    }

    static envfile::Package pip_package(const std::string& name, TomlView spec, std::string versions) {
        return {.name = name,
                .version = std::move(versions),
                .extras = join(transform(items_of(spec["extras"]), text_of), ","),
                .url = spec["git"] ? "git" : text_of(spec["url"]) + text_of(spec["path"]),
                .marker = text_of(spec["markers"])};
    }

    static std::string version_in(TomlView spec) {
        const std::string versions = spec.is_string() ? text_of(spec) : text_of(spec["version"]);
        return versions == "*" ? "" : versions;
    }

    void add_from_poetry(const std::string& name, TomlView spec) {
        if (text_of(spec["platform"]) == "darwin" || text_of(spec["platform"]) == "win32") return;
        add(pip_package(name, spec, from_poetry_notation(version_in(spec))),
            url_of_index(root_["tool"]["poetry"]["source"], text_of(spec["source"])));
    }

    void read_pixi() {
        plan_.is_pixi = true;
        // Newer manifests may describe the machine with their platforms.
        const TomlView platforms = pixi_[pixi_["workspace"] ? "workspace" : "project"]["platforms"];
        plan_.hides_cuda =
            !pixi_["system-requirements"]["cuda"] &&
            std::ranges::none_of(items_of(platforms), [](TomlView it) { return it.is_table(); });
        if (pixi_["feature"]) plan_.unread.emplace_back("[feature]");
        std::string index = text_of(pixi_["pypi-options"]["index-url"]);
        for (const TomlView it : items_of(pixi_["pypi-options"]["extra-index-urls"]))
            index += " " + text_of(it);
        for (const TomlView table : {pixi_, pixi_["target"]["linux-64"]}) {
            for (const auto& [name, spec] : entries_of(table["dependencies"]))
                plan_.packages.push_back(
                    {to_lower(name), version_in(spec), Manager::conda, text_of(spec["build"])});
            for (const auto& [name, spec] : entries_of(table["pypi-dependencies"]))
                add(pip_package(name, spec, version_in(spec)), spec["index"].value_or(index));
        }
    }

    TomlView root_;
    TomlView pixi_;
    PlannedInstall plan_;
};

}  // namespace

Result<PlannedInstall> read_toml_lock(std::string_view text) {
    const auto document = parse_toml(text);
    if (!document) return failure(document.error());
    PlannedInstall plan{.is_locked = true};
    for (const TomlView it : items_of((*document)["package"])) {
        if (!it["name"].is_string())
            return envfile::error_at(it.node()->source().begin.line, "project_error.no_name");
        if (!is_locked_for_linux(it)) continue;
        const TomlView source = it["source"];
        const std::string version = text_of(it["version"]);
        const bool is_from_source = source["git"] || source["editable"] || source["directory"] ||
                                    source["virtual"] || text_of(source["type"]) == "git" ||
                                    text_of(source["type"]) == "directory";
        plan.packages.push_back(
            {.name = normalised_package_name(text_of(it["name"])),
             .versions = "==" + std::string(before(version, "+")),
             .build = std::string(after(version, "+")),
             .variant = variant_of_index(text_of(source["registry"]) + text_of(source["url"])),
             .is_from_source = is_from_source});
    }
    return plan;
}

Result<PlannedInstall> read_toml_manifest(std::string_view text, bool is_pixi_toml) {
    const auto document = parse_toml(text);
    if (!document) return failure(document.error());
    const TomlView root(&*document);
    return ManifestReader(is_pixi_toml ? TomlView() : root, is_pixi_toml ? root : root["tool"]["pixi"])
        .read();
}

}  // namespace whygpu::project
