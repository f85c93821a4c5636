#include "system/redaction/fields.hpp"

#include <algorithm>

#include "base/util/lists.hpp"

namespace whygpu {
namespace {

/// A local or arbitrary version, as in ==1.0+lab or ===lab, can hold a name.
bool is_public_bound(std::string_view bounds) {
    static const Strings standard = words("a b c rc dev post v");
    return std::ranges::all_of(words(bounds, "0123456789.,*<>=!~"),
                               [](const std::string& it) { return contains(standard, it); });
}

}  // namespace

void FieldRedactor::redact(std::string& text, Treatment treatment) const {
    using Numbers = TextKind::Numbers;
    // A switch or a count.
    if (treatment == Treatment::strict && text.size() <= 3 && std::ranges::all_of(text, is_digit))
        treatment = Treatment::version;
    switch (treatment) {
        case Treatment::strict: text = redactor_.redact(text); break;
        case Treatment::version: text = redactor_.redact(text, {Numbers::from_start}); break;
        case Treatment::bounds:
            if (!is_public_bound(text)) text = redactor_.redact(text, {Numbers::everywhere});
            break;
        case Treatment::gpu_list: text = redactor_.redact(text, {Numbers::everywhere}); break;
        case Treatment::symbol: text = redactor_.redact_symbol(text); break;
        case Treatment::reason: text = redactor_.redact(text, {.is_reason = true}); break;
        case Treatment::keep: break;
    }
}

void FieldRedactor::redact(Variables& variables, Treatment /*treatment*/) const {
    // A snapshot that someone else wrote may have any names at all.
    variables = allowed_only(std::move(variables));
    for (auto& [name, value] : variables) {
        const bool lists_gpus = name.ends_with("_VISIBLE_DEVICES") || name.ends_with("_GPUS");
        const Treatment otherwise = name == "PYENV_VERSION" ? Treatment::version : Treatment::strict;
        redact(value, lists_gpus ? Treatment::gpu_list : otherwise);
    }
}

}  // namespace whygpu
