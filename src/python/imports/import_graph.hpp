#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "python/env/environment.hpp"
#include "python/imports/import_statements.hpp"

namespace whygpu {

struct Module : ModuleImports {
    enum class Kind { source, native, directory, absent, unknown };

    std::string name;
    Kind kind = Kind::absent;
    std::string file;
    Strings directories;  ///< Where its submodules are. Empty unless it is a package.
    const Module* parent = nullptr;
};

/// One import that starting a program would run.
struct TracedImport {
    const Module* module;
    const Module* importer;            ///< Null for the program's own import.
    Strings names;                     ///< Those taken from the module, other than its submodules.
    bool is_guarded;                   ///< An ImportError from it would be caught on the way up.
    std::optional<std::size_t> cause;  ///< The index of the import that ran the importer.
};

/// Works out which modules an import runs, by reading them. Each is read once, and only when it is reached.
class ImportGraph {
public:
    /// Decides, from a module's full name, whether to read it.
    using Filter = std::function<bool(std::string_view)>;

    ImportGraph(FileView& files, const Environment& environment) : files_(files), environment_(environment) {}

    const Module& find(const std::string& name);
    /// For a top-level module. It is not read.
    bool is_installed(const std::string& name);
    /// The imports that follow from importing these modules, nearest first, and guarded ones last.
    /// Extension modules are costly to search for their imports, so `looks_into` says which are.
    std::vector<TracedImport> trace(const Strings& roots, const Filter& follows,
                                    const Filter& looks_into = {});
    /// What an extension module imports as it starts, as far as its file and the source beside it show.
    Imports imports_of_extension(const Module& module);
    /// Those of the names that the module certainly lacks.
    Strings lacking(const Module& module, Strings names);

private:
    ModuleImports read_imports(const std::string& file);
    void locate(Module& module, const Strings& directories);

    FileView& files_;
    const Environment& environment_;
    std::map<std::string, Module, std::less<>> modules_;
};

/// The modules that lead to an import, from the program's own on.
Strings import_chain(const std::vector<TracedImport>& trace, const TracedImport& last);

}  // namespace whygpu
