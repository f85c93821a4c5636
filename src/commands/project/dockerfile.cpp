#include <algorithm>
#include <map>
#include <utility>

#include "base/output/catalogue.hpp"
#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "commands/port/envfile/envfile.hpp"
#include "commands/project/readers.hpp"
#include "commands/project/torch_builds.hpp"
#include "python/env/statements.hpp"
#include "python/packages/version_spec.hpp"

namespace whygpu::project {
namespace {

/// The words of each command on a line of shell. Only quotes are understood.
std::vector<Strings> commands_in(std::string_view line) {
    std::vector<Strings> commands{{""}};
    char quote = 0;
    for (const char c : line) {
        if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
            quote = quote == 0 ? c : '\0';
        } else if (quote == 0 && (c == '&' || c == ';' || c == '|')) {
            commands.push_back({""});
        } else if (quote == 0 && (c == ' ' || c == '\t')) {
            commands.back().emplace_back();
        } else {
            commands.back().back() += c;
        }
    }
    for (Strings& it : commands) std::erase(it, "");
    return commands;
}

/// The arguments of `pip install`, as the lines of a requirements file.
std::string as_requirements(const Strings& arguments) {
    static const Strings kept = words(
        "-r -c -e -i -f --requirement --constraint --editable --index-url --extra-index-url --find-links");
    static const Strings skipped = words(
        "-t -p --target --python --prefix --trusted-host --timeout --default-timeout --retries --no-binary "
        "--only-binary --index-strategy --upgrade-strategy --cache-dir --root-user-action");
    std::string lines;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const std::string& word = arguments[at];
        const bool has_next = at + 1 < arguments.size();
        if (contains(skipped, word)) {
            ++at;
        } else if (contains(kept, word) && has_next) {
            lines += word + " " + arguments[++at] + "\n";
        } else if (!word.starts_with('-') || contains(kept, before(word, "="))) {
            lines += word + "\n";
        }
    }
    return lines;
}

class DockerfileReader {
public:
    DockerfileReader(const std::string& path, const ReadFile& read) : path_(path), read_(read) {}

    void add(std::string_view instruction, std::size_t line) {
        const std::string keyword = to_lower(instruction.substr(0, instruction.find_first_of(" \t")));
        const std::string rest = expanded(trim(instruction.substr(keyword.size())));
        if (keyword == "from") {
            start_stage(filter(words(rest), [](const std::string& it) { return !it.starts_with("--"); }));
        } else if (keyword == "arg" || keyword == "env") {
            for (const std::string& it : Strings(commands_in(rest).front())) {
                if (has_text(it, "=")) variables_[std::string(before(it, "="))] = after(it, "=");
            }
        } else if (keyword == "run") {
            for (const Strings& it : commands_in(rest)) run(it, line);
        } else if (keyword == "copy" && has_text(rest, "--from")) {
            leave_unread(line);
        }
    }

    std::optional<PlannedInstall> plan;

private:
    /// Replaces the variables that have a value in the file.
    std::string expanded(std::string_view text) const {
        constexpr std::size_t max_length = 65'536;
        std::string result;
        while (has_text(text, "$") && result.size() < max_length) {
            result += before(text, "$");
            text = after(text, "$");
            const bool is_braced = text.starts_with('{');
            const std::string name(is_braced ? before(text.substr(1), "}") : leading_identifier(text));
            const auto value = variables_.find(name);
            result += value != variables_.end() ? value->second : "$";
            if (value != variables_.end()) text = is_braced ? after(text, "}") : text.substr(name.size());
        }
        return result.append(text);
    }

    void leave_unread(std::size_t line) {
        if (plan) add_once(plan->unread, path::name(path_) + ":" + std::to_string(line));
    }

    /// Only the last stage becomes the image, with the stages that it is built on.
    void start_stage(const Strings& parts) {
        if (plan) stages_[stage_name_] = *plan;
        stage_name_ = parts.size() > 2 ? to_lower(parts[2]) : "";
        const std::string image = parts.empty() ? "" : parts.front();
        if (const auto earlier = stages_.find(to_lower(image)); earlier != stages_.end()) {
            plan = earlier->second;
            return;
        }
        plan = PlannedInstall{.is_image = true};
        if (const auto cuda = Version::parse(after(image, "nvidia/cuda:"))) {
            plan->base_image = {image, cuda->series()};
        } else if (auto framework = framework_in_image(image)) {
            plan->packages.push_back(std::move(*framework));
        } else if (!contains(words("python ubuntu debian"), before(path::name(image), ":"))) {
            plan->unread.push_back(image);
        }
    }

    void run(const Strings& command, std::size_t line) {
        const auto is_pip = [](const std::string& it) { return glob_matches("pip*", path::name(it)); };
        const auto install = std::ranges::find(command, "install");
        const bool uses_pip = std::any_of(command.begin(), install, is_pip) && install != command.end();
        if (!uses_pip) {
            static const Strings others = words("conda mamba micromamba uv poetry pixi");
            if (std::ranges::any_of(command,
                                    [](const std::string& it) { return contains(others, path::name(it)); }))
                leave_unread(line);
            return;
        }
        // A file is in the image by now, and most likely came from beside the Dockerfile.
        const ReadFile read_beside = [&](const std::string& file) {
            return read_(file).or_else(
                [&](const std::string&) { return read_(path::join(path::parent(path_), path::name(file))); });
        };
        const std::string requirements = as_requirements({install + 1, command.end()});
        const auto more = read_requirements(requirements, path_, read_beside);
        if (!more || !more->unread.empty() || has_text(requirements, "$")) leave_unread(line);
        if (!more || !plan) return;
        for (const PlannedPackage& it : more->packages) {
            // pip keeps what is there if it will do.
            const PlannedPackage* old = plan->named(it.name);
            if (old != nullptr && !old->pin().empty() && it.build.empty() &&
                satisfies(VersionRules::pip, old->pin(), it.versions))
                continue;
            std::erase_if(plan->packages, [&](const PlannedPackage& one) { return one.name == it.name; });
            plan->packages.push_back(it);
        }
    }

    const std::string& path_;
    const ReadFile& read_;
    std::map<std::string, std::string> variables_;
    std::map<std::string, PlannedInstall> stages_;
    std::string stage_name_;
};

}  // namespace

Result<PlannedInstall> read_dockerfile(std::string_view text, const std::string& path, const ReadFile& read) {
    constexpr std::size_t max_lines = 5'000;
    const Strings lines = split(text, "\n");
    if (lines.size() > max_lines) return envfile::error_at(max_lines + 1, "project_error.too_long");
    DockerfileReader reader(path, read);
    std::string instruction;
    for (std::size_t at = 0, first = 0; at < lines.size(); ++at) {
        const std::string_view line = trim(lines[at]);
        if (line.empty() || line.starts_with('#')) continue;
        if (instruction.empty()) first = at;
        instruction.append(trim(line, "\\")).append(" ");
        if (!line.ends_with('\\')) reader.add(std::exchange(instruction, {}), first + 1);
    }
    if (!reader.plan) return envfile::error_at(1, "project_error.no_from");
    return std::move(*reader.plan);
}

}  // namespace whygpu::project
