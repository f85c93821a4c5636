#include <nlohmann/json.hpp>

#include "base/output/catalogue.hpp"
#include "base/output/json.hpp"
#include "base/util/lists.hpp"
#include "commands/check/check_json.hpp"
#include "commands/project/project_report.hpp"

namespace whygpu::project {

std::string project_json(const WorkloadResult& machine, const ProjectJudgement& judgement) {
    using namespace json;
    const auto of_package = [](const JudgedPackage& it) {
        return Json{{"name", text(it.name)},
                    {"version", text(it.version)},
                    {"verdict", name_of(it.verdict)},
                    {"reason", nullptr},
                    {"site", nullptr},
                    {"cuda", version(it.cuda)},
                    {"architectures", nullptr}};
    };
    return document({{"verdict", name_of(judgement.findings.verdict())},
                     {"findings", transform(judgement.findings.all(), of_finding)},
                     {"frameworks", Json::array()},
                     {"packages", transform(judgement.packages, of_package)},
                     {"program", nullptr},
                     {"project", text(judgement.file)},
                     {"environment", nullptr},
                     {"gpus", transform(machine.hardware.gpus, of_gpu)},
                     {"driver", of_driver(machine.hardware)},
                     {"glibc", version(machine.loads.glibc)},
                     {"remarks", Json::array({sentence("project.scope")})}});
}

}  // namespace whygpu::project
