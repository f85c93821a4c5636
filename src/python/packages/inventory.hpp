#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "python/packages/packages.hpp"

namespace whygpu {

/// A package that `import` can reach.
struct PythonPackage {
    struct Need {
        const Dependency* dependency;
        const PythonPackage* package;  ///< Null if it is not installed.
    };

    std::string name;  ///< Normalised.
    std::string version;
    std::string site;      ///< The directory that holds its modules.
    std::string metadata;  ///< Its dist-info or egg-info. Empty if it has none.
    Strings modules;
    std::vector<NativeFile> native_files;  ///< With full paths.
    const PackageRecord* record = nullptr;
    std::vector<Need> needs;  ///< Its requirements, with those of the extras that other packages ask for.
    std::vector<const PythonPackage*> dependants;
    bool is_ambiguous = false;  ///< Two records of it are there, so its version is in doubt.

    /// "vllm 0.36.0"
    std::string title() const { return version.empty() ? name : name + " " + version; }
    /// The modules that a user would import.
    Strings public_modules() const;
};

using PackageSet = std::set<const PythonPackage*>;

/// Every package on a Python's search path, and what each needs.
class PackageInventory {
public:
    PackageInventory(FileView& files, const Environment& environment);
    PackageInventory(const PackageInventory&) = delete;
    PackageInventory& operator=(const PackageInventory&) = delete;

    const Environment& environment() const { return environment_; }
    const std::deque<PythonPackage>& all() const { return packages_; }
    /// Why some packages may be missing from the list. Empty if it is complete.
    const std::string& gap() const { return gap_; }

    const PythonPackage* named(std::string_view name) const;
    /// The package that supplies a module such as "google.protobuf.message", or null.
    const PythonPackage* owner_of_module(std::string_view module) const;
    /// The packages that list a native file of this name, each with its path.
    std::vector<std::pair<const PythonPackage*, std::string>> holders_of(std::string_view file_name) const;

private:
    void read_site(const std::string& site);
    void add(const PackageRecord& record, const std::string& site, const std::string& metadata);
    void add_unrecorded_packages(const std::string& site);
    void find_native_files(PythonPackage& package);
    void link(PythonPackage& package, const std::string& extra);

    FileView& files_;
    const Environment& environment_;
    std::deque<PythonPackage> packages_;
    std::map<std::string, PythonPackage*, std::less<>> by_name_;
    std::map<std::string, const PythonPackage*, std::less<>> by_module_;
    std::map<const PythonPackage*, std::set<std::string>> linked_extras_;
    std::string gap_;
};

bool is_from_conda(FileView& files, const PythonPackage& package);

/// The package, and all that it needs, directly or not.
PackageSet with_dependencies(const PythonPackage& package);
/// The package, and all that need it, directly or not.
PackageSet with_dependants(const PythonPackage& package);

}  // namespace whygpu
