#include <algorithm>

#include "base/os/program.hpp"
#include "base/output/catalogue.hpp"
#include "base/util/lists.hpp"
#include "commands/common/check_options.hpp"
#include "commands/common/common.hpp"
#include "commands/fix/consent_io.hpp"
#include "commands/fix/fix_report.hpp"
#include "diagnose/fixes/shell_commands.hpp"

namespace whygpu::cli {
namespace {

/// Removes every fix that would download. Returns true if an unfixed finding had one.
bool drop_downloads(RepairPlan& plan) {
    bool is_wanted = false;
    const auto downloads = [](const Fix& fix) { return !fix.needs_root && fix.downloads(); };
    for (Finding& finding : plan.left) is_wanted |= std::erase_if(finding.fixes, downloads) > 0;
    for (Repair& repair : plan.repairs) std::erase_if(repair.finding.fixes, downloads);
    return is_wanted;
}

/// Plans and applies the repairs of one environment after another.
class Fixer {
public:
    Fixer(Session& session, const FixOptions& options, const CheckOptions& check_options)
        : first_session_(session),
          session_(&session),
          options_(options),
          check_options_(check_options),
          // Another system's package managers cannot be run from here.
          is_foreign_(options.apply && !session.root().empty()),
          permissions_{!options.offline && !is_foreign_, options.change_version} {}

    RepairPlan fix(const ProcessSpec& launch) {
        RepairPlan plan = session_->live() ? fix_live(launch) : plan_for(launch);
        const auto needs_installer = [](const Finding& it) {
            return std::ranges::any_of(it.fixes, [](const Fix& fix) { return fix.basis && fix.installs(); });
        };
        if (options_.offline && drop_downloads(plan)) plan.remarks.emplace_back("repair.offline");
        if (is_foreign_ && std::ranges::any_of(plan.left, needs_installer))
            plan.remarks.emplace_back("repair.foreign");
        plan.next_command =
            command_for(plan, plan.is_applied() ? Strings{"fix", "--undo"} : apply_arguments());
        plan.keep_command = command_for(plan, {"fix", "--keep"});
        return plan;
    }

private:
    RepairPlan plan_for(const ProcessSpec& launch) {
        return plan_repairs(session_->machine(), launch, check_options_, permissions_);
    }

    /// Environments share files, such as the user's site-packages, so probe again after each change.
    void probe_again() {
        fresh_session_ = first_session_.reopen();
        session_ = fresh_session_.get();
    }

    RepairPlan fix_live(const ProcessSpec& launch) {
        const RepairRun run(first_session_, launch, tell);
        const auto recorded = [&] { return run.recorded().value_or(std::vector<JournalEntry>{}); };
        const auto is_unfinished = [&] { return count_finished(recorded()) != recorded().size(); };

        // A half-finished install can look healthy, so undo it before diagnosing.
        UndoResult rollback;
        if (options_.apply && is_unfinished()) {
            rollback =
                run.undo(RepairRun::Extent::unfinished_run,
                         options_.offline ? PackageUndo::restore_offline : PackageUndo::restore,
                         consent_for(options_, {"repair.rollback_proposal", {{"prefix", run.prefix()}}}));
            probe_again();
        }
        RepairPlan plan = plan_for(launch);
        run.find_work_at_risk(plan);
        if (!rollback.error.empty()) {
            plan.status = rollback.status;
            plan.error = rollback.error;
        } else if (options_.apply && !plan.repairs.empty()) {
            const std::size_t earlier = recorded().size();
            apply(run, launch, plan);
            plan.has_changed =
                plan.is_applied() || (plan.status == FixStatus::failed && recorded().size() > earlier);
        }
        plan.has_changed |= rollback.has_changed;
        if (rollback.status == FixStatus::done) {
            plan.remarks.emplace_back("repair.rolled_back");
            append(plan.remarks, rollback.remarks);
            if (!plan.error.empty())
                plan.error = render({"fix_error.after_rollback", {{"reason", plan.error}}});
        }
        plan.follows_unfinished_run = is_unfinished();
        if (plan.follows_unfinished_run) plan.remarks.emplace_back("repair.unfinished");
        if (launch.pid && !plan.repairs.empty())
            plan.remarks.push_back({"repair.restart", {{"pid", *launch.pid}}});
        plan.saved_bytes = run.saved_bytes();
        return plan;
    }

    void apply(const RepairRun& run, const ProcessSpec& launch, RepairPlan& plan) {
        const auto agreed = os::was_asked_to_stop()
                                ? user_error("fix_error.not_reached")
                                : ask_to_go_ahead(options_, proposal_text(plan, question_style(options_)));
        if (!agreed) {
            plan.status = FixStatus::declined;
            plan.error = agreed.error();
            return;
        }
        auto applied = run.apply(plan, check_options_, permissions_);
        probe_again();
        if (applied) {
            plan = std::move(*applied);
            return;
        }
        plan.diagnosis = plan_for(launch).diagnosis;
        plan.status = FixStatus::failed;
        plan.error = applied.error();
    }

    Strings apply_arguments() const {
        Strings words{"fix", "--apply"};
        if (options_.offline) words.emplace_back("--offline");
        if (options_.change_version) words.emplace_back("--change-version");
        append(words, check_options_.arguments);
        return words;
    }

    std::string command_for(const RepairPlan& plan, const Strings& words) {
        return command::whygpu_on_its_machine(plan.target().context(session_->machine().files()), words);
    }

    const Session& first_session_;
    Session* session_;
    std::unique_ptr<Session> fresh_session_;
    const FixOptions& options_;
    const CheckOptions& check_options_;
    bool is_foreign_;
    Permissions permissions_;
};

Result<Outcome> fix(Session& session, const FixOptions& options) {
    const auto check_options = check_options_for(options);
    if (!check_options) return failure(check_options.error());
    Fixer fixer(session, options, *check_options);
    std::vector<RepairPlan> plans =
        transform(session.snapshot().launches, [&](const ProcessSpec& it) { return fixer.fix(it); });
    const auto is_of_interest = [](const RepairPlan& it) {
        return !it.target().name().empty() || it.has_changed || it.follows_unfinished_run;
    };
    if (std::ranges::any_of(plans, is_of_interest)) std::erase_if(plans, std::not_fn(is_of_interest));
    Findings findings;
    for (const RepairPlan& plan : plans) findings.merge(plan.diagnosis.findings);
    return with_errors(
        {options.json ? fix_json(plans) : fix_text(plans, style_for(options)), exit_for(findings)},
        transform(plans, &RepairPlan::error), contains(plans, true, &RepairPlan::has_changed));
}

Result<Outcome> run_fix(const FixOptions& options) {
    const auto session = open_target(options.target, options.probe);
    if (!session) return failure(session.error());
    if ((options.apply || options.undo || options.keep) && !(*session)->live())
        return user_error("fix_error.snapshot");
    return options.undo || options.keep ? undo_or_keep(**session, options) : fix(**session, options);
}

}  // namespace

Command fix_command() {
    Command command("fix");
    FixOptions& options = command.runs(run_fix);
    command.flag("--apply", options.apply).excludes = {"--undo"};
    command.flag("--undo", options.undo);
    command.flag("--keep", options.keep).excludes = {"--apply", "--undo"};
    command.flag("-y,--yes", options.yes);
    command.flag("--offline", options.offline);
    command.flag("--change-version", options.change_version);
    command.flag("--keep-packages", options.keep_packages).needs = "--undo";
    add_output(command, options);
    add_optional_checks(command, options);
    add_package(command, options);
    add_target(command, options);
    add_other_machine(command, options);

    return command;
}

}  // namespace whygpu::cli
