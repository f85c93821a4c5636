#include "report/fix_text.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "report/catalogue.hpp"
#include "report/check_text.hpp"
#include "report/finding_text.hpp"
#include "util/lists.hpp"
#include "util/path.hpp"

namespace whygpu {
namespace {

Message describe(const VariableEdit& edit) {
    const Message::Value name("name", edit.name);
    const Message::Value value("value", edit.value);
    switch (edit.kind) {
        case VariableEdit::Kind::prepend: return {"step.prepend", {name, value}};
        case VariableEdit::Kind::drop: return {"step.drop", {name, value}};
        case VariableEdit::Kind::set: break;
    }
    return {"step.set", {name, value}};
}

void write_step(Page& page, const Step& step) {
    const auto item = [&](const Message& what) { page.paragraph(4, {{"- " + render(what)}}); };
    if (const auto* link = step.as<action::Link>()) {
        item({"step.link", {{"libraries", collect(link->targets, path::name)}, {"folder", link->folder}}});
    } else if (const auto* aside = step.as<action::SetAside>()) {
        item({"step.set_aside", {{"path", aside->path}}});
    } else if (const auto* hook = step.as<action::Hook>()) {
        for (const VariableEdit& edit : hook->edits) item(describe(edit));
    } else if (step.as<action::ConnectAfterwards>() != nullptr) {
        item("step.connect");
    } else {
        item("step.run");
        page.command(6, step.command);
    }
}

void write_repair(Page& page, const Repair& repair, bool is_done) {
    page.gap();
    const Message::Value basis("basis", label_of(repair.fix.basis.value_or(Basis::predicted)));
    if (!is_done) write_finding_line(page, 0, repair.finding);
    Message lead("repair.plan", {basis});
    if (is_done)
        lead = repair.fix.basis == Basis::confirmed ? Message("repair.done", {basis}) : "repair.done_in_vain";
    page.paragraph(is_done ? 0 : 2, {{render(lead), Tone::strong}, {render(repair.fix.summary)}});
    for (const Step& step : repair.fix.steps) write_step(page, step);
}

void write_alternatives(Page& page, const Repair& repair) {
    for (const Fix& fix : repair.finding.fixes) {
        if (fix.needs_root) continue;
        page.paragraph(2, {{render("repair.alternative"), Tone::strong}, {render(fix.summary)}});
        for (const std::string& command : fix.commands()) page.command(6, command);
    }
}

void write_left(Page& page, const RepairPlan& plan) {
    std::vector<Steps> shown;
    for (Finding finding : plan.left) {
        std::erase_if(finding.fixes,
                      [&](const Fix& fix) { return fix.needs_root || contains(shown, fix.steps); });
        append(shown, collect(finding.fixes, &Fix::steps));
        page.gap();
        write_finding(page, finding);
    }
    const Strings message = administrator_message(plan);
    if (message.empty()) return;
    page.gap();
    page.paragraph(0, {{render("repair.for_administrator"), Tone::strong}});
    page.gap();
    for (const std::string& line : message) line.empty() ? page.gap() : page.command(4, line);
}

Message status_of(const RepairPlan& plan) {
    if (!plan.repairs.empty()) return plan.is_carried_out ? "repair.to_undo" : "repair.to_apply";
    const auto waits_for_flag = [](const Finding& it) {
        return std::ranges::any_of(
            it.fixes, [](const Fix& fix) { return fix.changes_version && !fix.apply_command.empty(); });
    };
    if (std::ranges::any_of(plan.left, waits_for_flag)) return "repair.needs_flag";
    if (!plan.left.empty()) return "repair.by_hand";
    return plan.diagnosis.findings.verdict() == Verdict::unknown ? "repair.none_known" : "repair.none_needed";
}

Messages describe(const std::vector<PackageChange>& changes) {
    return collect(changes, [](const PackageChange& it) {
        if (it.before.version.empty())
            return Message("undo.uninstall", {{"package", it.before.name + " " + it.after}});
        return Message("undo.reinstall", {{"package", it.before.name + " " + it.before.version}});
    });
}

}  // namespace

std::string fix_text(const std::vector<RepairPlan>& plans, Style style) {
    Page page(style);
    for (const RepairPlan& plan : plans) {
        page.gap();
        write_verdicts(page, plan.diagnosis);
        for (const Repair& repair : plan.repairs) {
            write_repair(page, repair, plan.is_carried_out);
            if (!plan.is_carried_out) write_alternatives(page, repair);
        }
        if (!plan.repairs.empty() && !plan.left.empty()) write_remarks(page, {"repair.left"});
        write_left(page, plan);
        write_remarks(page, plan.remarks);
        write_remarks(page, {status_of(plan)});
        if (!plan.repairs.empty()) page.command(4, plan.next_command);
    }
    return std::move(page).take();
}

std::string proposal_text(const RepairPlan& plan, Style style) {
    Page page(style);
    write_verdicts(page, plan.diagnosis);
    for (const Repair& repair : plan.repairs) write_repair(page, repair, false);
    page.gap();
    return std::move(page).take();
}

Strings administrator_message(const RepairPlan& plan) {
    Strings lines;
    const auto add = [&](const std::string& indent, const std::string& text) {
        lines.push_back(indent + text);
    };
    for (const Finding& finding : plan.for_administrator()) {
        if (!lines.empty()) lines.emplace_back();
        add("",
            render({"repair.found", {{"summary", finding.summary}, {"id", std::string(finding.id.text())}}}));
        for (const Message& evidence : finding.evidence) add("  ", render(evidence));
        for (const Fix& fix : finding.fixes) {
            add("", render({"repair.request", {{"fix", fix.summary}}}));
            for (const std::string& command : fix.commands()) add("  ", command);
        }
    }
    return lines;
}

Messages describe_undo(const std::vector<Change>& changes, bool with_packages) {
    using Kind = Change::Kind;
    Messages undone;
    std::map<std::string, Strings> links;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < changes.size(); ++i) {
        const Change& change = changes[i];
        const Message::Value place("path", change.path);
        if (change.opens_install() && with_packages) {
            if (i + 1 == changes.size()) undone.push_back({"undo.unfinished", {place}});
            if (i + 1 < changes.size())
                append(undone, describe(differences(change.packages, changes[i + 1].packages)));
        }
        const bool is_about_path =
            !change.opens_install() &&
            !contains(std::array{Kind::packages, Kind::filled, Kind::done}, change.kind);
        if (!is_about_path || (change.kind == Kind::prefix && !with_packages) ||
            !seen.insert(change.path).second)
            continue;
        if (change.kind == Kind::link) {
            links[path::parent(change.path)].push_back(path::name(change.path));
        } else {
            const bool was_there = change.kind == Kind::aside || change.kind == Kind::rewrite;
            undone.push_back({was_there ? "undo.put_back" : "undo.remove", {place}});
        }
    }
    for (const auto& [folder, names] : links)
        undone.push_back({"undo.unlink", {{"libraries", names}, {"folder", folder}}});
    std::ranges::reverse(undone);
    return undone;
}

std::string undo_text(const Message& heading, const Messages& undone, const Messages& remarks, Style style) {
    Page page(style);
    page.paragraph(0, {{render(heading), Tone::strong}});
    for (const Message& it : undone) page.paragraph(2, {{"- " + render(it)}});
    write_remarks(page, remarks);
    return std::move(page).take();
}

}  // namespace whygpu
