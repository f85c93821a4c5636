#include <nlohmann/json.hpp>

#include "base/output/catalogue.hpp"
#include "base/output/json.hpp"
#include "base/util/lists.hpp"
#include "commands/check/check_json.hpp"
#include "commands/verify/verify_report.hpp"

namespace whygpu {
namespace {

using namespace json;

Json of_test(const TestRun& test) {
    return {{"task", name_of(test.task)},
            {"gpu", test.gpu ? Json(*test.gpu) : Json()},
            {"status", name_of(test.status)},
            {"detail", text(test.detail)}};
}

Json of_verification(const Verification& verification) {
    const WorkloadResult& it = *verification.predicted;
    std::vector<TestRun> tests = verification.kernels;
    append(tests, verification.framework);
    return {{"framework", it.framework ? Json(it.framework->model->name) : Json()},
            {"package", text(it.package ? it.package->name : "")},
            {"version", text(it.package ? it.package->version : "")},
            {"environment", of_environment(it)},
            {"verdict", name_of(verification.verdict())},
            {"predicted", name_of(it.framework ? it.findings.verdict() : it.verdict())},
            {"differences", transform(verification.differences(), sentence)},
            {"gpus", transform(it.hardware.visible(), of_gpu)},
            {"trials", transform(tests, of_test)}};
}

}  // namespace

std::string verify_json(const std::vector<Verification>& verifications, const Findings& findings) {
    const auto counts = [](const Verification& it) {
        return !it.is_optional() || it.verdict() == Verdict::not_ready;
    };
    Verdict verdict = Verdict::ready;
    for (const Verification& it : filter(verifications, counts)) verdict = std::max(verdict, it.verdict());
    return document({{"verdict", name_of(verdict)},
                     {"findings", transform(findings.all(), of_finding)},
                     {"results", transform(verifications, of_verification)}});
}

}  // namespace whygpu
