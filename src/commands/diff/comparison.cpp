#include "commands/diff/comparison.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "commands/diff/aspects.hpp"

namespace whygpu::comparison {
namespace {

using Aspect = Difference::Aspect;

const WorkloadResult* result_for(const Diagnosis& diagnosis, const std::string& framework) {
    return find_if(diagnosis.cases, [&](const WorkloadResult& it) { return it.name() == framework; });
}

/// The result for this framework. If the side lacks it, a result with only the machine and Python.
WorkloadResult counterpart(const Diagnosis& diagnosis, const std::string& framework) {
    if (const WorkloadResult* same = result_for(diagnosis, framework)) return *same;
    WorkloadResult bare = diagnosis.cases.front();
    if (bare.name().empty()) return bare;
    bare.framework.reset();
    bare.package.reset();
    bare.loads.libraries.clear();
    bare.findings.keep_if(
        [](const Finding& it) { return it.id.area() == Area::gpu || it.id.area() == Area::driver; });
    return bare;
}

bool has_similar(const Findings& findings, const Finding& finding) {
    return std::ranges::any_of(findings.all(), [&](const Finding& it) {
        return it.id == finding.id && it.severity == finding.severity && it.libraries == finding.libraries;
    });
}

bool is_any_of(FindingId id, std::initializer_list<FindingId> ids) {
    return contains(ids, id);
}

/// Marks the differences that explain a finding which only one side has.
class CauseFinder {
public:
    CauseFinder(Side& failing, const WorkloadResult& failed, Side& working, const WorkloadResult& worked,
                const Finding& finding)
        : failing_(failing), failed_(failed), working_(working), worked_(worked), finding_(finding) {}

    void mark(std::vector<Difference>& differences) const {
        const bool is_mismatch = finding_.id.area() == Area::gpu_code || finding_.id == "driver-too-old" ||
                                 (finding_.id == "device-ignored" && failed_.framework);
        for (Difference& it : differences) {
            if (is_mismatch ? changes_mismatch(it) : is_related(it))
                add_once(it.explains, std::string(finding_.id.text()));
        }
    }

private:
    bool arises_on(Side& side, const DescribedMachine& hardware) const {
        const Diagnosis swapped = diagnose(side.machine, {.other_machine = hardware});
        const WorkloadResult* same = result_for(swapped, failed_.name());
        return same == nullptr || contains(same->findings.all(), finding_.id, &Finding::id);
    }

    /// A mismatch may be due to the build or the hardware, so each is checked against the other side's.
    bool changes_mismatch(const Difference& difference) const {
        const Hardware& bad = failed_.hardware;
        const Hardware& good = worked_.hardware;
        switch (difference.aspect) {
            case Aspect::gpu:
                return finding_.id != "driver-too-old" &&
                       !arises_on(failing_, {good.to_serve(), bad.driver, bad.cuda_level});
            case Aspect::driver:
                return is_any_of(finding_.id, {"driver-too-old", "ptx-too-new"}) &&
                       !arises_on(failing_, {bad.to_serve(), good.driver, good.cuda_level});
            case Aspect::framework: return !arises_on(working_, {bad.to_serve(), bad.driver, bad.cuda_level});
            case Aspect::variable:
                return finding_.id != "driver-too-old" && is_about_devices(difference.name) &&
                       bad.gpus.size() > 1;
            case Aspect::library: return names_library(difference.name);
            default: return false;
        }
    }

    static bool is_about_devices(const std::string& variable) {
        return has_text(variable, "DEVICE") || has_text(variable, "_GPU_");
    }

    bool names_library(const std::string& stem) const {
        if (stem == "cuda" &&
            is_any_of(finding_.id, {"driver-stub", "driver-missing", "driver-version-mismatch",
                                    "forward-compat-unsupported"}))
            return true;
        if (stem == "cudnn" && finding_.id == "cudnn-version-mismatch") return true;
        return std::ranges::any_of(finding_.libraries, [&](const std::string& name) {
            const LibraryKind* kind = library_kind(name);
            return kind != nullptr && kind->stem == stem;
        });
    }

    static Strings places_in(const std::string& variable, const WorkloadResult& it) {
        return transform(words(it.launch.variable_or_empty(variable), ": "),
                         [&](const std::string& place) { return comparable(path::tidy(place), it); });
    }

    /// Whether the variable points to this file on one side only.
    static bool leads_only(const std::string& variable, const std::string& file, const WorkloadResult& one,
                           const WorkloadResult& other) {
        const Strings others = places_in(variable, other);
        return std::ranges::any_of(places_in(variable, one), [&](const std::string& place) {
            return path::is_within(comparable(file, one), place) && !contains(others, place);
        });
    }

    bool finds_library_by(const std::string& variable, Via via) const {
        const auto does = [&](const WorkloadResult& one, const WorkloadResult& other) {
            return std::ranges::any_of(one.loads.libraries, [&](const Library& it) {
                return it.resolution.via == via && names_library(it.kind->stem) &&
                       (leads_only(variable, it.path, one, other) || is_at_fault_first(it, one));
            });
        };
        return does(failed_, worked_) || does(worked_, failed_);
    }

    /// Both sides may list the same directories in a different order.
    bool is_at_fault_first(const Library& library, const WorkloadResult& own) const {
        const Library* sound = worked_.loads.find(library.kind->stem);
        return &own == &failed_ && sound != nullptr &&
               comparable(sound->path, worked_) != comparable(library.path, failed_);
    }

    bool depends_on_variable(const std::string& name) const {
        if (name == "LD_LIBRARY_PATH")
            return finds_library_by(name, Via::ld_library_path) ||
                   (finding_.id == "cxx-runtime-too-old" && failed_.loads.glibc == worked_.loads.glibc);
        if (name == "LD_PRELOAD") return finds_library_by(name, Via::preload);
        if (name == "PYTHONPATH")
            return failed_.framework &&
                   leads_only(name, failed_.framework->installed.directory, failed_, worked_);
        return is_about_devices(name) && is_any_of(finding_.id, {"no-visible-device", "invalid-device-index",
                                                                 "device-order", "container-no-gpu"});
    }

    /// If the working side's build needs the same libraries, the build is not why they fail to load.
    bool asks_for_other_libraries() const {
        return std::ranges::any_of(finding_.libraries, [&](const std::string& name) {
            return worked_.loads.named(name) == nullptr;
        });
    }

    bool is_related(const Difference& difference) const {
        const FindingId id = finding_.id;
        switch (difference.aspect) {
            case Aspect::gpu:
                return is_any_of(id, {"no-gpu", "gpu-lost", "container-no-gpu", "container-lost-gpu",
                                      "driver-too-new", "invalid-device-index"}) ||
                       (id == "no-visible-device" && failed_.launch.variable("CUDA_VISIBLE_DEVICES") ==
                                                         worked_.launch.variable("CUDA_VISIBLE_DEVICES"));
            // The driver's version does not explain a missing device file or service.
            case Aspect::driver:
                return is_any_of(id, {"driver-missing", "driver-not-loaded", "driver-version-mismatch",
                                      "forward-compat-unsupported", "driver-too-new"});
            case Aspect::glibc: return id == "cxx-runtime-too-old";
            case Aspect::python: return id == "python-mismatch";
            case Aspect::framework:
                return id.area() == Area::build ||
                       (id.area() == Area::libraries && asks_for_other_libraries());
            case Aspect::library: return names_library(difference.name);
            case Aspect::variable: break;
        }
        return depends_on_variable(difference.name);
    }

    Side& failing_;
    const WorkloadResult& failed_;
    Side& working_;
    const WorkloadResult& worked_;
    const Finding& finding_;
};

/// Returns the errors and warnings that only `own` has, and marks the differences that explain them.
Findings attribute(Side& side, const WorkloadResult& own, Side& other_side, const WorkloadResult& other,
                   std::vector<Difference>& differences) {
    Findings alone = own.findings;
    alone.keep_if([&](const Finding& it) { return it.is_alarm() && !has_similar(other.findings, it); });
    for (const Finding& it : alone.all()) CauseFinder(side, own, other_side, other, it).mark(differences);
    return alone;
}

void merge_differences(std::vector<Difference>& all, std::vector<Difference> more) {
    for (Difference& difference : more) {
        Difference* same = find_if(all, [&](const Difference& it) {
            return it.aspect == difference.aspect && it.name == difference.name &&
                   it.first == difference.first && it.second == difference.second;
        });
        if (same == nullptr) {
            all.push_back(std::move(difference));
            continue;
        }
        for (std::string& id : difference.explains) add_once(same->explains, std::move(id));
    }
}

}  // namespace

Comparison compare(Side& first, Side& second) {
    Strings frameworks;
    for (const Side* side : {&first, &second}) {
        for (const WorkloadResult& it : side->diagnosis.cases) add_once(frameworks, it.name());
    }
    if (frameworks.size() > 1) std::erase(frameworks, "");

    Comparison result;
    for (const std::string& framework : frameworks) {
        const WorkloadResult in_first = counterpart(first.diagnosis, framework);
        const WorkloadResult in_second = counterpart(second.diagnosis, framework);
        std::vector<Difference> differences = differences_between(in_first, in_second);
        result.only_first.merge(attribute(first, in_first, second, in_second, differences));
        result.only_second.merge(attribute(second, in_second, first, in_first, differences));
        for (Difference& it : differences) {
            if (it.aspect == Aspect::framework &&
                in_first.framework.has_value() != in_second.framework.has_value())
                it.explains = {"no-framework"};
        }
        merge_differences(result.differences, std::move(differences));

        Findings shared = in_first.findings;
        shared.keep_if(
            [&](const Finding& it) { return it.is_alarm() && has_similar(in_second.findings, it); });
        result.both.merge(shared);
    }
    std::ranges::stable_partition(result.differences, &Difference::is_decisive);
    return result;
}

}  // namespace whygpu::comparison
