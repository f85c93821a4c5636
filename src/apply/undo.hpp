#pragma once

#include "apply/workplace.hpp"

namespace whygpu {

/// Takes back the journal's changes, last first, until `keep` are left. It may be stopped and run again at
/// any point. What someone else has changed since stays theirs, and the messages say what that is.
Result<Messages> undo(const Workplace& place, std::size_t keep, bool may_download);

}  // namespace whygpu
