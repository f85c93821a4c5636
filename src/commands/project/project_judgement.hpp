#pragma once

#include "base/finding/finding.hpp"
#include "commands/advise/install_planner.hpp"
#include "commands/project/planned_install.hpp"

namespace whygpu::project {

struct JudgedPackage {
    std::string name;
    std::string version;  ///< Empty unless it is pinned.
    Verdict verdict;
    std::optional<Version> cuda;
};

struct ProjectJudgement {
    std::string file;
    std::vector<JudgedPackage> packages;
    Findings findings;
};

/// From the release tables alone. What the files leave open is unknown.
ProjectJudgement judge_project(const PlannedInstall& plan, const CheckContext& context,
                               const InstallPlanner& planner);

}  // namespace whygpu::project
