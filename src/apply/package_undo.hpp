#pragma once

#include "apply/workplace.hpp"

namespace whygpu {

/// What an install that was cut short can be held to have left. Its end was never recorded, so a package
/// that has appeared since, and has nothing to do with the GPU, is taken for the user's.
std::vector<PackageState> packages_after_interruption(const Workplace& place, const Change& opening);

/// Returns the packages that one install changed to their recorded versions, unless they have changed again.
Result<Messages> restore_packages(const Workplace& place, const Change& opening,
                                  const std::vector<PackageState>& after, bool may_download);

}  // namespace whygpu
