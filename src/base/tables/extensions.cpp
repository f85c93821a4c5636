#include "base/tables/extensions.hpp"

#include "base/tables/table.hpp"
#include "base/util/lists.hpp"

namespace whygpu {
namespace {

ExtensionKind::Supply supply_of(const std::string& name) {
    using enum ExtensionKind::Supply;
    if (name == "variants") return variants;
    if (name == "wheel") return wheel;
    return name == "ended" ? ended : source;
}

}  // namespace

const std::vector<ExtensionKind>& extension_kinds() {
    static const auto kinds = transform(table("extensions"), [](const Row& row) {
        return ExtensionKind{.name = row.text("name"),
                             .modules = words(row.text("modules")),
                             .supply = supply_of(row.text("comes_as")),
                             .repository = row.text("repository"),
                             .force_build = row.text("force_build"),
                             .lowest = Version::parse(row.text("lowest")),
                             .cuda_function = row.text("cuda_function"),
                             .cuda_test = row.text("cuda_test"),
                             .minor_test = row.text("minor_test")};
    });
    return kinds;
}

const ExtensionKind* extension_kind(const std::string& name) {
    // mmcv 1 had its compiled part in mmcv-full.
    return find_if(extension_kinds(),
                   [&](const ExtensionKind& it) { return it.name == name || it.name + "-full" == name; });
}

}  // namespace whygpu
