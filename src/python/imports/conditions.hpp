#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/util/version.hpp"
#include "python/env/statements.hpp"

namespace whygpu {

/// The value of a condition, for CPython on Linux.
struct Truth {
    bool value = false;
    bool is_assumed =
        false;          ///< It is so on a usual system, and a setting or a broken package could change it.
    Strings only_with;  ///< It is true only if these modules are installed.
    bool is_module = false;
};

/// Evaluates the conditions that modules put around their imports: tests of the platform, of Python's
/// version, of environment variables and of what is installed, and flags that hold the results.
class Conditions {
public:
    Conditions(Version python, const std::vector<Statement>& statements);

    /// For the header of an `if` or `elif`. Nothing if only running the code would tell.
    std::optional<Truth> of_header(const Statement& header) const;
    /// Keeps the flags up to date. A flag that may or may not be assigned becomes unknown.
    void follow(const Statement& statement);
    /// For a name that a `try` binds to a module, or else to None.
    void add_optional_module(const std::string& name, const std::string& package);
    void forget_flags();

private:
    std::optional<Truth> evaluate(std::string_view expression, int depth) const;
    std::optional<Truth> evaluate_all(const Strings& terms, bool deciding_value, int depth) const;
    std::optional<Truth> evaluate_atom(std::string_view atom) const;

    Version python_;
    std::shared_ptr<const std::set<std::string>> global_names_;  ///< A function may assign these at any time.
    std::map<std::string, std::optional<Truth>, std::less<>> flags_;
};

}  // namespace whygpu
