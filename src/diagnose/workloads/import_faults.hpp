#pragma once

#include <string>
#include <vector>

#include "diagnose/workloads/package_loader.hpp"

namespace whygpu {

/// Something wrong with a package that GPU packages depend on, or with one of their own files.
struct ImportFault {
    enum class Kind {
        missing,       ///< A requirement is not installed.
        out_of_range,  ///< A requirement is not met.
        known_pairing,
        numpy_abi,
        shadowed,  ///< By a file of the user's own.
        damaged
    };

    Kind kind;
    std::string culprit;            ///< The package to install or replace.
    const PythonPackage* asker;     ///< The one that needs it. For damage, the damaged one.
    std::string versions;           ///< Of the culprit, that would do.
    std::string feature;            ///< What fails, where that is not the import.
    Strings files;                  ///< The damaged ones, or the one that shadows it.
    bool only_lacks_files = false;  ///< They are all gone, and none is corrupt.
    bool is_undeclared = false;     ///< The asker does not require it, and only some releases import it.
    /// Importing the asker is sure to fail, though no GPU package was seen to import it.
    bool breaks_asker = false;

    /// The GPU packages whose import is sure to fail because of it. The rest is about the first of them.
    std::vector<const GpuPackage*> victims;
    Strings chain;  ///< The modules that lead to the failure. Empty if it comes later, in work on the GPU.
    Messages evidence;
};

/// Finds suspects in the packages' records, and then looks for evidence in their import statements.
std::vector<ImportFault> find_import_faults(FileView& files, const ProcessSpec& launch,
                                            const PackageInventory& inventory,
                                            const std::vector<GpuPackage>& gpu_packages, ImportGraph& imports,
                                            PackageLoader& loader);

}  // namespace whygpu
