#pragma once

#include <map>
#include <memory>
#include <string>

#include "python/env/statements.hpp"
#include "python/imports/import_statements.hpp"

namespace whygpu {

/// What a statement imports without an `import`: by using a module's attributes, by calling a function of the
/// same file, or through importlib or ctypes. It keeps track of what the names stand for.
class ImpliedImports {
public:
    void bind_module(const std::string& name, const std::string& module);
    /// Calling the function runs these imports.
    void bind_function(const std::string& name, Imports imports);
    void forget(const std::string& name);
    /// As `from __future__ import annotations` does.
    void put_off_annotations() { has_lazy_annotations_ = true; }

    /// For a simple statement, or the header of a block.
    Imports of(const Statement& statement);
    /// A quick test, to pass over most functions. It leaves out the use of attributes.
    bool may_import(const Statement& statement) const;

private:
    Imports of_names_in(std::string_view shape);

    std::map<std::string, std::string, std::less<>> modules_;
    std::map<std::string, std::shared_ptr<const Imports>, std::less<>> functions_;  ///< Cheap to copy.
    bool has_lazy_annotations_ = false;
};

}  // namespace whygpu
