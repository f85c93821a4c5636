#pragma once

#include <string>
#include <vector>

#include "finding/fix.hpp"
#include "stack/subject.hpp"

/// Steps that return packages to recorded versions. No solver is asked: the record is a solution already.
namespace whygpu::plan {

struct Reversal {
    Strings added;
    std::vector<PackageState> former;
};

/// Removes nothing until what must come back is known to be within reach.
Steps reverse_with_pip(const Setting& setting, const std::string& site, const Reversal& reversal);
/// conda has what must come back in its cache, as a rule.
Steps reverse_with_conda(const Setting& setting, const std::string& prefix, const Reversal& reversal);

}  // namespace whygpu::plan
