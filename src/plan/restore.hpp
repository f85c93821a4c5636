#pragma once

#include <optional>

#include "finding/finding.hpp"
#include "stack/subject.hpp"

namespace whygpu::plan {

/// Reinstalls packages whose files have been deleted or changed. Nothing unless that covers every name.
std::optional<Fix> restore_from_packages(const FrameworkSubject& subject, const Strings& names);

}  // namespace whygpu::plan
