#include <nlohmann/json.hpp>

#include "report/catalogue.hpp"
#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "util/lists.hpp"

namespace whygpu {
namespace {

using namespace json;

Json of_trial(const Trial& trial) {
    return {{"task", name_of(trial.task)},
            {"gpu", trial.gpu ? Json(*trial.gpu) : Json()},
            {"status", name_of(trial.status)},
            {"detail", text(trial.detail)}};
}

Json of_proof(const Proof& proof) {
    const Case& it = *proof.predicted;
    std::vector<Trial> trials = proof.kernels;
    append(trials, proof.framework);
    return {{"framework", it.framework ? Json(it.framework->model->name) : Json()},
            {"version", text(it.framework ? it.framework->installed.full_version : "")},
            {"environment", of_environment(it)},
            {"verdict", name_of(proof.verdict())},
            {"predicted", name_of(it.findings.verdict())},
            {"differences", collect(proof.differences(), sentence)},
            {"gpus", collect(it.hardware.visible(), of_gpu)},
            {"trials", collect(trials, of_trial)}};
}

}  // namespace

std::string proof_json(const std::vector<Proof>& proofs, const Findings& findings) {
    return document({{"verdict", name_of(std::ranges::max(collect(proofs, &Proof::verdict)))},
                     {"findings", collect(findings.all(), of_finding)},
                     {"results", collect(proofs, of_proof)}});
}

}  // namespace whygpu
