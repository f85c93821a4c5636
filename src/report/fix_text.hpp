#pragma once

#include <string>
#include <vector>

#include "repair/change.hpp"
#include "repair/planner.hpp"
#include "report/page.hpp"

namespace whygpu {

/// Each plan, or what came of it, with what is left and the message for the administrator.
std::string fix_text(const std::vector<RepairPlan>& plans, Style style);

/// Only what would be done, for asking.
std::string proposal_text(const RepairPlan& plan, Style style);

/// Its lines, ready to send. Empty when nothing needs root.
Strings administrator_message(const RepairPlan& plan);

/// What an undo comes to: for each path, its first change decides.
Messages describe_undo(const std::vector<Change>& changes, bool with_packages);

std::string undo_text(const Message& heading, const Messages& undone, const Messages& remarks, Style style);

}  // namespace whygpu
