#include "cli/common.hpp"
#include "cli/inquiry.hpp"

namespace whygpu::cli {

Result<Outcome> run_check(const Options& options) {
    const auto inquiry = inquiry_for(options);
    if (!inquiry) return failure(inquiry.error());
    const auto session = open_target(options.target, options.probe);
    if (!session) return failure(session.error());

    const Snapshot& snapshot = (*session)->snapshot();
    Messages remarks;
    if (inquiry->other_machine) remarks.emplace_back("report.described");
    if (options.target.snapshot) remarks.push_back({"report.recorded", {{"taken", snapshot.taken}}});
    if (const auto pid = snapshot.launches.front().pid) remarks.push_back({"report.pid", {{"pid", *pid}}});
    return report((*session)->machine(), *inquiry, remarks, options);
}

}  // namespace whygpu::cli
