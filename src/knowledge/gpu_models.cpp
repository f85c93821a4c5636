#include "knowledge/gpu_models.hpp"

#include <algorithm>
#include <array>

#include "knowledge/table.hpp"
#include "util/lists.hpp"
#include "util/text.hpp"

namespace whygpu {
namespace {

/// Words and numbers, without brands: "GeForce RTX2080Ti" gives 2080, ti. A single letter stays with its
/// number, since A10 is no M10.
Strings model_words(std::string_view name) {
    static constexpr auto brands =
        std::to_array<std::string_view>({"nvidia", "geforce", "tesla", "gtx", "gt", "rtx"});
    std::string lower = to_lower(name);
    for (const std::string_view glued : {"rtx", "gtx", "titan", "tesla"}) {
        lower = replace_all(lower, glued, " " + std::string(glued) + " ");
    }
    std::string spaced;
    for (const char c : lower) {
        if (!spaced.empty() && is_digit(spaced.back()) && !is_digit(c)) spaced += ' ';
        spaced += is_alnum(c) ? c : ' ';
    }
    Strings parts = words(spaced);
    // "rtx" is a brand before a number, but tells a "Titan RTX" or a "Quadro RTX 6000" from its elders.
    const bool rtx_matters = contains(parts, "titan") || contains(parts, "quadro");
    std::erase_if(parts, [&](const std::string& part) {
        return contains(brands, part) && !(rtx_matters && part == "rtx");
    });
    return parts;
}

std::optional<Version> spelled_capability(std::string_view name) {
    const std::string lower = to_lower(trim(name));
    for (const std::string_view prefix : {"sm_", "sm", "compute_"}) {
        if (!lower.starts_with(prefix)) continue;
        const auto number = parse_number(trim(after(lower, prefix), "af"));
        if (number && *number >= 10 && *number < 1000) return Version::of(*number / 10, *number % 10);
    }
    auto dotted = Version::parse(lower);
    return dotted && dotted->series().text == lower && dotted->major > 0 ? dotted : std::nullopt;
}

}  // namespace

const std::vector<GpuModel>& gpu_models() {
    static const auto models = [] {
        std::vector<GpuModel> all;
        for (const Row& row : table("gpus")) {
            for (const std::string& name : words(row.text("models"), ",\n")) {
                all.push_back({std::string(trim(name)), row.version("capability")});
            }
        }
        return all;
    }();
    return models;
}

std::optional<GpuModel> find_gpu_model(std::string_view name) {
    if (const auto capability = spelled_capability(name))
        return GpuModel{std::string(trim(name)), *capability};

    // The model with the most words that are all in the name: "RTX 6000 Ada" beats "RTX 6000".
    const Strings given = model_words(name);
    std::optional<GpuModel> best;
    std::size_t best_length = 0;
    for (const GpuModel& model : gpu_models()) {
        const Strings needed = model_words(model.name);
        const bool matches =
            std::ranges::all_of(needed, [&](const auto& word) { return contains(given, word); });
        if (matches && needed.size() > best_length) {
            best = model;
            best_length = needed.size();
        }
    }
    return best;
}

}  // namespace whygpu
