#include <nlohmann/json.hpp>

#include "report/catalogue.hpp"
#include "report/fix_text.hpp"
#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "util/escape.hpp"
#include "util/lists.hpp"

namespace whygpu {
namespace {

using namespace json;

Json of_action(const Step& step) {
    if (const auto* link = step.as<action::Link>())
        return {
            {"action", "link"}, {"folder", text(link->folder)}, {"targets", collect(link->targets, text)}};
    if (const auto* aside = step.as<action::SetAside>())
        return {{"action", "set-aside"}, {"path", text(aside->path)}};
    if (step.as<action::ConnectAfterwards>() != nullptr) return {{"action", "connect"}};
    return {{"action", step.as<action::Hook>() != nullptr ? "hook" : "install"},
            {"command", text(step.command)}};
}

Json of_repair(const Repair& repair) {
    Json fields{{"finding", repair.finding.id.text()}};
    fields.update(of_fix(repair.fix));
    fields.erase("apply");
    fields["actions"] = collect(repair.fix.steps, of_action);
    fields["alternatives"] = collect(repair.finding.fixes, of_fix);
    return fields;
}

Json of_basis(const std::optional<Basis>& basis) {
    return basis ? name_of(*basis) : Json();
}

Json of_plan(const RepairPlan& plan) {
    const std::string message = join(collect(administrator_message(plan), printable), "\n");
    return {{"environment", of_environment(plan.target())},
            {"basis", of_basis(plan.basis())},
            {"repairs", collect(plan.repairs, of_repair)},
            {"left", collect(plan.left, of_finding)},
            {"administrator", message.empty() ? Json() : Json(message)},
            {"remarks", collect(plan.remarks, sentence)}};
}

}  // namespace

std::string fix_json(const std::vector<RepairPlan>& plans, bool changed) {
    Findings findings;
    std::optional<Basis> weakest;
    for (const RepairPlan& plan : plans) {
        findings.merge(plan.diagnosis.findings);
        if (const auto basis = plan.basis(); basis && (!weakest || basis < weakest)) weakest = basis;
    }
    return document({{"verdict", name_of(findings.verdict())},
                     {"findings", collect(findings.all(), of_finding)},
                     {"changed", changed},
                     {"basis", of_basis(weakest)},
                     {"plans", collect(plans, of_plan)}});
}

std::string undo_json(const Messages& undone, const Messages& remarks) {
    return document({{"changed", !undone.empty()},
                     {"undone", collect(undone, sentence)},
                     {"remarks", collect(remarks, sentence)}});
}

}  // namespace whygpu
