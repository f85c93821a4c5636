#pragma once

#include "base/output/page.hpp"
#include "commands/project/project_judgement.hpp"
#include "diagnose/diagnosis.hpp"

namespace whygpu::project {

std::string project_text(const WorkloadResult& machine, const ProjectJudgement& judgement, Style style);
std::string project_json(const WorkloadResult& machine, const ProjectJudgement& judgement);

}  // namespace whygpu::project
