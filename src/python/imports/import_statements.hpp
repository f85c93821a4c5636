#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/util/text.hpp"
#include "base/util/version.hpp"

namespace whygpu {

/// An import that runs whenever its module is imported, or something that stands in for one.
struct ImportStatement {
    enum class Kind {
        import,
        use,        ///< Of a module's attributes, as in np.random. A package may import those on demand.
        on_demand,  ///< It runs when another module asks this one for one of the names.
        library     ///< A native library is opened. The names are those that the call may stand for.
    };

    std::string module;       ///< With its leading dots.
    Strings names;            ///< Of `from MODULE import NAMES`.
    bool is_guarded = false;  ///< An ImportError from it is caught, or it runs only under an assumption.
    Kind kind = Kind::import;
    Strings only_with;  ///< It runs only if these modules are installed.

    bool operator==(const ImportStatement&) const = default;
};

using Imports = std::vector<ImportStatement>;

struct ModuleImports {
    Imports imports;
    Strings star_sources;       ///< The modules of every `from MODULE import *`, even one that may not run.
    bool extends_path = false;  ///< It adds to sys.path.
    bool loads_libraries = false;  ///< Through ctypes or the like.
    bool makes_modules = false;    ///< It may have submodules that are not files.
    bool makes_names = false;      ///< It has names that its source does not spell out.
};

/// What `FileView::lines` records for `LineFilter::imports`. Imports that may never run are left out: those
/// in loops, under conditions that are unknown, and in functions that the module does not call.
Strings encode_imports(std::string_view source, const Version& python);
ModuleImports decode_imports(const Strings& lines);

/// The source without its comments and strings, in which a name does not count as defined.
std::string code_without_text(std::string_view source);

}  // namespace whygpu
