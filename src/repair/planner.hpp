#pragma once

#include <optional>
#include <vector>

#include "diagnosis/diagnosis.hpp"

namespace whygpu {

struct Permissions {
    bool download = true;
    bool change_version = false;
    bool connect = true;
};

struct Repair {
    Finding finding;  ///< Its fixes are the other ways.
    Fix fix;
};

/// What can be done for one Python.
struct RepairPlan {
    Diagnosis diagnosis;          ///< As things stand.
    std::vector<Repair> repairs;  ///< In the order of doing.
    std::vector<Finding> left;    ///< Errors and warnings that the repairs do not mend.
    Messages remarks;
    std::string next_command;     ///< The one that applies it, or once that is done takes it back.
    bool is_carried_out = false;  ///< Then `diagnosis` and `left` are from afterwards.

    const Case& target() const { return diagnosis.cases.front(); }
    Steps steps() const;
    /// The weakest of the repairs'. Nothing when there are none.
    std::optional<Basis> basis() const;
    /// The findings that the administrator should hear of, with only their fixes that need root.
    std::vector<Finding> for_administrator() const;
};

/// Chooses the best fix for the root cause, then for what would be left, and so on. Changes nothing.
RepairPlan plan_repairs(Machine& machine, Launch launch, const Inquiry& inquiry, Permissions permissions);

/// Whether, once a plan has been carried out, no more is wrong than it said would be left.
bool is_borne_out(const RepairPlan& plan, const Diagnosis& after);

}  // namespace whygpu
