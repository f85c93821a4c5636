#pragma once

#include <array>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "base/finding/fix.hpp"
#include "base/finding/ids.hpp"
#include "base/util/message.hpp"

namespace whygpu {

enum class Severity {
    error,    ///< The GPU will not be used, or work on it will fail.
    warning,  ///< A real risk, or part of the hardware is unused.
    note
};

/// What a fault does to a program, in the order in which the program would meet them.
enum class Effect { none, import_fails, gpu_unused, work_fails, profiling_fails, compiling_fails, unknown };

/// Each effect's name in JSON and in data, in the order above.
inline constexpr auto effect_names =
    std::to_array<std::pair<std::string_view, Effect>>({{"", Effect::none},
                                                        {"import-fails", Effect::import_fails},
                                                        {"gpu-unused", Effect::gpu_unused},
                                                        {"work-fails", Effect::work_fails},
                                                        {"profiling-fails", Effect::profiling_fails},
                                                        {"compiling-fails", Effect::compiling_fails},
                                                        {"unknown", Effect::unknown}});

enum class Verdict { ready, unknown, not_ready };

/// One problem, with its evidence, consequences and fixes.
struct Finding {
    FindingId id;
    Severity severity;
    Effect effect;
    Message summary;
    Messages evidence;
    Messages consequences;
    std::vector<Fix> fixes;
    Strings libraries;      ///< The names at fault, as they were requested.
    Strings packages;       ///< The Python packages at fault.
    std::string extension;  ///< The package at fault, if the framework itself works.

    bool is_alarm() const { return severity != Severity::note; }
    /// Whether the two can be merged. A machine's fault is reported once, even if its effect differs between
    /// frameworks.
    bool is_same_as(const Finding& other) const;

    Finding& because(Message fact);
    Finding& so(Message consequence);
    Finding& fix(Message advice, Steps steps);
    Finding& fix_as_root(Message advice, Steps steps);
    Finding& fix(std::vector<Fix> more);
};

class Findings {
public:
    /// The returned reference is valid until the next finding is added.
    Finding& error(FindingId id, Effect effect, Message summary);
    Finding& warning(FindingId id, Message summary);
    Finding& note(FindingId id, Message summary);
    /// An error when it is fatal, and otherwise a warning.
    Finding& problem(FindingId id, bool fatal, Effect effect, Message summary);
    /// Something that the verdict depends on could not be established.
    Finding& undetermined(Message reason);

    Finding* find(FindingId id);
    /// The error in these areas that ranks first, or null.
    Finding* root_cause_in(std::initializer_list<Area> areas);
    bool has_error_in(Area area) const;
    Verdict verdict() const;
    /// What the user will see happen: the earliest effect of any error.
    Effect first_effect() const;

    /// Adds `fallback` to every finding that has no fix.
    void ensure_fix(const Fix& fallback);
    /// Adds the other's findings without duplicates, and sorts the root cause first.
    void merge(const Findings& other);

    template <class Predicate>
    void keep_if(Predicate keep) {
        std::erase_if(all_, [&](const Finding& finding) { return !keep(finding); });
    }

    const std::vector<Finding>& all() const { return all_; }
    std::vector<Finding>& all() { return all_; }

private:
    std::vector<Finding> all_;
};

}  // namespace whygpu
