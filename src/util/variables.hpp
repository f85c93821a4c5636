#pragma once

#include <map>
#include <string>

namespace whygpu {

using Variables = std::map<std::string, std::string, std::less<>>;

/// A change to an environment variable. Lists are separated by colons.
struct VariableEdit {
    enum class Kind { prepend, drop, set };
    Kind kind;
    std::string name;
    std::string value;

    void apply_to(Variables& variables) const;
    /// Whether it has been made already.
    bool holds_in(const Variables& variables) const;

    bool operator==(const VariableEdit&) const = default;
};

}  // namespace whygpu
