#include "stack/inventory.hpp"

#include "frameworks/library.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu {
namespace {

/// The files that go by their own SONAMEs, so that neither an alias nor a renamed copy is counted.
Strings true_copies(FileView& files, const Toolkit& toolkit, const std::string& glob) {
    Strings copies;
    for (const std::string& folder : toolkit.folders) append(copies, files.expand(folder, glob));
    std::erase_if(copies, [&](const auto& it) { return files.elf(it).or_empty().soname != path::name(it); });
    return copies;
}

}  // namespace

Inventory Inventory::of(FileView& files, ToolkitFinder& finder) {
    Inventory inventory;
    // A library that is linked into an environment is listed where it really lies.
    const auto is_borrowed = [&](const std::string& file, const Toolkit& toolkit) {
        return toolkit.holds_other_libraries && !path::is_within(files.real(file), toolkit.root);
    };
    for (const Toolkit& toolkit : finder.all()) {
        const Strings runtimes = true_copies(files, toolkit, "libcudart.so.*");
        const auto* runtime =
            first_where(runtimes, [&](const auto& it) { return !is_borrowed(it, toolkit); });
        if (runtime != nullptr && toolkit.cuda) {
            inventory.toolkits.push_back({&toolkit,
                                          identify_library(files, *runtime).version.value_or(*toolkit.cuda),
                                          files.is_file(toolkit.root + "/bin/nvcc")});
        }
        for (const std::string& file : true_copies(files, toolkit, "libcudnn.so.*")) {
            const LibraryIdentity identity = identify_library(files, file);
            const auto version =
                identity.version ? identity.version : Version::parse(after(identity.soname, ".so."));
            if (version && !is_borrowed(file, toolkit))
                inventory.cudnns.push_back({&toolkit, file, *version, identity.built_for_cuda});
        }
    }
    return inventory;
}

}  // namespace whygpu
