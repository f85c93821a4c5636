#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "diagnose/workloads/gpu_files.hpp"
#include "python/frameworks/framework.hpp"
#include "python/frameworks/load_simulator.hpp"

/// Loads the native files that a package or a program opens by itself, when no model says how it does so.
namespace whygpu {

/// The libraries that the workload's own code might load first, and that could prevent this failure.
using LibraryProvider = std::function<Strings(const LoadFailure& failure)>;

struct PluginAttempt {
    std::string file;
    const Framework* after = nullptr;   ///< One that must be imported first, if the caller did not know that.
    Strings preloads;                   ///< What must be opened first.
    std::vector<LoadFailure> failures;  ///< Those that remain even then.
    std::string kernels;  ///< The file, or a library that it links, whichever holds its GPU code.
    std::optional<CodeAssessment> code;
    std::optional<Version> cuda;
    bool suits_driver = true;

    bool loads() const { return failures.empty(); }
    bool works() const { return loads() && suits_driver && (!code || code->fit <= CodeFit::through_ptx); }
    /// Lowest for the attempt that comes nearest to working.
    auto distance() const { return std::tuple(!works(), failures.size(), !suits_driver); }
};

/// The files that no other one links, the largest first.
Strings entry_points(FileView& files, const Strings& plugins);

/// What loads stays in the process.
PluginAttempt try_plugin(LinkMap& process, FileView& files, const Hardware& hardware, const std::string& file,
                         const LibraryProvider& provider);

/// Opens the file again, for the report.
void record_attempt(LoadSimulator& loader, const PluginAttempt& attempt, Stage stage);

}  // namespace whygpu
