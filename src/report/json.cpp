#include "report/json.hpp"

#include <array>

#include <nlohmann/json.hpp>

#include "report/catalogue.hpp"
#include "report/check_text.hpp"
#include "util/escape.hpp"

namespace whygpu {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema = 1;

Json text(std::string_view bytes) {
    return bytes.empty() ? Json() : Json(printable(bytes));
}

Json sentence(const Message& message) {
    return printable(render(message));
}

Json version(const std::optional<Version>& value) {
    return value ? Json(value->text) : Json();
}

template <class T>
Json number(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

template <class Range, class Convert>
Json list(const Range& items, Convert convert) {
    Json json = Json::array();
    for (const auto& item : items) json.push_back(convert(item));
    return json;
}

template <class Enum, std::size_t N>
const char* name_among(const std::array<const char*, N>& names, Enum value) {
    return names.at(static_cast<std::size_t>(value));
}

Json via(Via value) {
    static constexpr std::array names{
        "",        "RPATH", "LD_LIBRARY_PATH", "RUNPATH", "ld.so.cache", "default",
        "preload", "path",  "loaded",          "mapped",  "assumed"};
    return text(name_among(names, value));
}

Json fix_json(const Fix& fix) {
    return {{"summary", sentence(fix.summary)},
            {"commands", list(fix.commands, text)},
            {"needs_root", fix.needs_root}};
}

Json finding_json(const Finding& finding) {
    static constexpr std::array effects{
        "", "import-fails", "gpu-unused", "work-fails", "profiling-fails", "compiling-fails", "unknown"};
    return {{"id", finding.id.text()},
            {"severity", name_of(finding.severity)},
            {"effect", text(name_among(effects, finding.effect))},
            {"summary", sentence(finding.summary)},
            {"evidence", list(finding.evidence, sentence)},
            {"consequences", list(finding.consequences, sentence)},
            {"libraries", list(finding.libraries, text)},
            {"fixes", list(finding.fixes, fix_json)}};
}

Json step_json(const SearchStep& step) {
    static constexpr std::array outcomes{"found",  "absent", "no-folder",     "dangling",
                                         "denied", "loop",   "other-machine", "unknown"};
    return {{"via", via(step.via)},
            {"owner", text(step.owner)},
            {"place", text(step.place)},
            {"outcome", name_among(outcomes, step.outcome)}};
}

Json library_json(const Library& library, bool with_search) {
    static constexpr std::array statuses{"loads", "missing", "unloadable", "unknown"};
    static constexpr std::array stages{"import", "gpu-listing", "first-use", "profiling", "optional"};
    Json json{{"name", text(library.name)},
              {"path", text(library.path)},
              {"via", via(library.resolution.via)},
              {"version", version(library.identity.version)},
              {"status", name_among(statuses, library.status)},
              {"needed_at", name_among(stages, library.stage)},
              {"needed_by", text(library.resolution.needed_by)},
              {"real_path", text(library.real_path)},
              {"soname", text(library.identity.soname)},
              {"built_for_cuda", version(library.identity.built_for_cuda)}};
    if (with_search) json["search"] = list(library.resolution.steps, step_json);
    return json;
}

Json libraries_json(const Case& it, bool with_search) {
    return list(it.loads.libraries,
                [&](const Library& library) { return library_json(library, with_search); });
}

Json environment_json(const Case& it) {
    if (!it.environment) return nullptr;
    return {{"python", text(it.environment->python)},
            {"version", it.environment->version.text},
            {"kind", name_of(it.environment->kind)},
            {"prefix", text(it.environment->prefix)},
            {"search_path", list(it.environment->search_path, text)},
            {"pid", number(it.launch.pid)}};
}

Json frameworks_json(const Diagnosis& diagnosis, bool for_libs) {
    static constexpr std::array builds{"", "cpu", "cuda", "other"};
    Json all = Json::array();
    for (const Case& it : diagnosis.cases) {
        if (!it.framework) continue;
        const Installation& installed = it.framework->installed;
        Json json{{"name", it.framework->model->name}, {"version", text(installed.full_version)}};
        if (!for_libs) json["verdict"] = name_of(it.findings.verdict());
        json.update({{"path", text(installed.folder)},
                     {"build", text(name_among(builds, installed.build))},
                     {"cuda", version(installed.cuda)},
                     {"cudnn", version(installed.cudnn)},
                     {"architectures", it.architectures.empty() ? Json() : list(it.architectures, text)},
                     {"environment", environment_json(it)},
                     {"libraries", libraries_json(it, for_libs)}});
        if (!for_libs) json["findings"] = list(it.findings.all(), finding_json);
        all.push_back(std::move(json));
    }
    return all;
}

Json gpu_json(const Gpu& gpu) {
    return {{"name", text(gpu.name)},
            {"compute_capability", version(gpu.capability)},
            {"multiprocessors", number(gpu.multiprocessors)},
            {"bus_id", text(gpu.bus_id)},
            {"uuid", text(gpu.uuid)},
            {"index", number(gpu.smi_index)},
            {"cuda_index", number(gpu.cuda_index)}};
}

}  // namespace

std::string check_json(const Diagnosis& diagnosis, const Messages& remarks) {
    const Case& first = diagnosis.cases.front();
    const Json json{{"schema", schema},
                    {"verdict", name_of(diagnosis.findings.verdict())},
                    {"findings", list(diagnosis.findings.all(), finding_json)},
                    {"frameworks", frameworks_json(diagnosis, false)},
                    {"environment", environment_json(first)},
                    {"gpus", list(first.hardware.gpus, gpu_json)},
                    {"driver",
                     {{"version", version(first.hardware.driver)},
                      {"kernel_module", version(first.hardware.module)},
                      {"cuda", version(first.hardware.cuda_level)}}},
                    {"glibc", version(first.loads.glibc)},
                    {"remarks", list(remarks, sentence)}};
    return json.dump(2) + "\n";
}

std::string libs_json(const Diagnosis& diagnosis) {
    Json libraries = Json::array();
    for (const Case& it : diagnosis.cases) {
        for (Json& library : libraries_json(it, true)) libraries.push_back(std::move(library));
    }
    const Json json{{"schema", schema},
                    {"libraries", libraries},
                    {"frameworks", frameworks_json(diagnosis, true)},
                    {"findings", list(diagnosis.findings.all(), finding_json)}};
    return json.dump(2) + "\n";
}

}  // namespace whygpu
