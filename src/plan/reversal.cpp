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

// Removal comes before installing, since what was added may have files of the same names as what it replaced.

Steps reverse_with_pip(const Setting& setting, const std::string& site, const Reversal& reversal) {
    std::map<std::string, Strings> by_variant;
    for (const PackageState& it : reversal.former) {
        const bool has_variants = it.name.starts_with("torch");
        // With ==, 2.6.0+cu118 would pass for 2.6.0.
        by_variant[std::string(has_variants ? after(it.version, "+") : "")].push_back(
            it.name + (has_variants ? "===" : "==") + it.version);
    }
    Strings added = reversal.added;
    const bool brought_pip = std::erase(added, "pip") > 0;
    Steps steps;
    if (!added.empty()) steps.push_back(command::pip(setting, site, "uninstall", added));
    for (auto& [variant, requirements] : by_variant) {
        requirements.insert(requirements.begin(), "--no-deps");
        if (!variant.empty()) append(requirements, {"--index-url", pytorch_index(variant)});
        if (!added.empty())
            steps.front() = command::once_in_reach(setting, site, requirements, steps.front());
        steps.push_back(
            command::pip(setting, site, "install", after_options({"--force-reinstall"}, requirements)));
    }
    if (brought_pip) steps.push_back(command::pip(setting, site, "uninstall", {"pip"}));
    return steps;
}

Steps reverse_with_conda(const Setting& setting, const std::string& prefix, const Reversal& reversal) {
    Strings urls;
    Strings specs;
    for (const PackageState& it : reversal.former) {
        it.url.empty() ? specs.push_back(it.name + "=" + it.version) : urls.push_back(it.url);
    }
    Steps steps;
    if (!reversal.added.empty())
        steps.push_back(
            command::conda(setting, "remove", prefix, after_options({"--force"}, reversal.added)));
    if (!urls.empty()) steps.push_back(command::conda(setting, "install", prefix, urls));
    if (!specs.empty())
        steps.push_back(command::conda(setting, "install", prefix, after_options({"--no-deps"}, specs)));
    return steps;
}

}  // namespace whygpu::plan
