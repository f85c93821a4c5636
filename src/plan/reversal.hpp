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

Steps reverse_with_pip(const Setting& setting, const std::string& site, const Reversal& reversal);
Steps reverse_with_conda(const Setting& setting, const std::string& prefix, const Reversal& reversal);

}  // namespace whygpu::plan
