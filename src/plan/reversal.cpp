#include "plan/reversal.hpp"

#include <map>

#include "knowledge/releases.hpp"
#include "plan/managers.hpp"
#include "util/lists.hpp"

namespace whygpu::plan {
namespace {

Strings after_options(Strings options, const Strings& rest) {
    append(options, rest);
    return options;
}

}  // namespace

// Removal goes first in both, since what was added may have files of the same names as what it replaced.

Steps reverse_with_pip(const Setting& setting, const std::string& site, const Reversal& reversal) {
    Steps steps;
    if (!reversal.added.empty()) steps.push_back(command::pip(setting, site, "uninstall", reversal.added));
    std::map<std::string, Strings> by_variant;
    for (const PackageState& it : reversal.former) {
        const std::string variant(it.name.starts_with("torch") ? after(it.version, "+") : "");
        by_variant[variant].push_back(it.name + "==" + it.version);
    }
    for (auto& [variant, requirements] : by_variant) {
        if (!variant.empty()) append(requirements, {"--index-url", pytorch_index(variant)});
        steps.push_back(command::pip(setting, site, "install", after_options({"--no-deps"}, requirements)));
    }
    return steps;
}

Steps reverse_with_conda(const Setting& setting, const std::string& prefix, const Reversal& reversal) {
    Steps steps;
    if (!reversal.added.empty())
        steps.push_back(
            command::conda(setting, "remove", prefix, after_options({"--force"}, reversal.added)));
    Strings urls;
    Strings specs;
    for (const PackageState& it : reversal.former) {
        it.url.empty() ? specs.push_back(it.name + "=" + it.version) : urls.push_back(it.url);
    }
    if (!urls.empty()) steps.push_back(command::conda(setting, "install", prefix, urls));
    if (!specs.empty())
        steps.push_back(command::conda(setting, "install", prefix, after_options({"--no-deps"}, specs)));
    return steps;
}

}  // namespace whygpu::plan
