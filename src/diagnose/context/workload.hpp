#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/finding/fix.hpp"
#include "python/frameworks/library.hpp"

namespace whygpu {

/// A program or package under check, whose native files are in a `LoadReport`. The general checks know
/// nothing more about it, and do not assume Python. Each kind of workload is a subclass.
class Workload {
public:
    virtual ~Workload() = default;

    std::string name;              ///< As it is imported or run.
    std::string title;             ///< As people write it: "TensorFlow".
    std::string version;           ///< Empty if unknown.
    std::string site;              ///< Where pip installed it. Empty for a program.
    std::optional<Version> cuda;   ///< Only the major version, where its files tell no more.
    std::optional<Version> cudnn;  ///< The oldest that it accepts.

    // As in `FrameworkInfo`.
    bool skips_weak_gpus = false;
    bool fails_on_old_driver = false;
    bool borrows_libraries = false;

    /// "TensorFlow 2.4.1"
    std::string full_title() const { return version.empty() ? title : title + " " + version; }

    virtual Fix reinstall() const = 0;
    /// What to give pip, to install it again in another environment.
    virtual Strings requirement() const { return {}; }

    // Better fixes, for a kind of workload that has them. The best comes first.
    virtual std::vector<Fix> provide_libraries(const Strings& /*names*/) const { return {}; }
    virtual std::vector<Fix> older_cudnn(const Library& /*current*/) const { return {}; }
    virtual std::vector<Fix> older_mkl() const { return {}; }
    virtual std::vector<Fix> build_for_this_glibc() const { return {}; }
    virtual std::vector<Fix> build_for_this_machine() const { return {}; }
    virtual std::vector<Fix> build_for_newer_gpu(const Version& /*capability*/) const {
        return build_for_this_machine();
    }

    /// What else the user should know when libraries are missing.
    virtual Messages missing_library_hints() const { return {}; }
};

}  // namespace whygpu
