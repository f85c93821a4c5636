#include "base/output/json.hpp"

#include <nlohmann/json.hpp>

#include "base/output/catalogue.hpp"
#include "base/util/escape.hpp"
#include "base/util/lists.hpp"

namespace whygpu::json {
namespace {

constexpr int schema = 1;

}  // namespace

Json text(std::string_view bytes) {
    return bytes.empty() ? Json() : Json(printable(bytes));
}

Json sentence(const Message& message) {
    return printable(render(message));
}

Json version(const std::optional<Version>& value) {
    return value ? Json(value->text) : Json();
}

Json of_fix(const Fix& fix) {
    return {{"summary", sentence(fix.summary)},
            {"commands", transform(fix.commands(), text)},
            {"needs_root", fix.needs_root},
            {"changes_version", fix.changes_version},
            {"basis", fix.basis ? name_of(*fix.basis) : Json()},
            {"apply", text(fix.apply_command)}};
}

Json of_finding(const Finding& finding) {
    return {{"id", finding.id.text()},
            {"severity", name_of(finding.severity)},
            {"effect", text(effect_names.at(static_cast<std::size_t>(finding.effect)).first)},
            {"summary", sentence(finding.summary)},
            {"evidence", transform(finding.evidence, sentence)},
            {"consequences", transform(finding.consequences, sentence)},
            {"libraries", transform(finding.libraries, text)},
            {"packages", transform(finding.packages, text)},
            {"fixes", transform(finding.fixes, of_fix)}};
}

std::string document(const Json& fields) {
    Json whole{{"schema", schema}};
    whole.update(fields);
    return whole.dump(2) + "\n";
}

}  // namespace whygpu::json
