#pragma once

#include <optional>
#include <string>

#include "frameworks/framework.hpp"
#include "loader/process.hpp"

namespace whygpu {

inline constexpr const char* libcuda_name = "libcuda.so.1";
inline constexpr const char* nvml_name = "libnvidia-ml.so.1";

/// A process in which a framework model opens libraries, and the notes taken along the way.
class Replay {
public:
    struct Options {
        bool assume_driver = false;  ///< Its libraries count as loaded, as they would on a machine described.
        bool profiling = false;
    };

    Replay(FileView& files, const Host& host, const Launch& launch, const std::string& program,
           Options options);

    FileView& files() { return files_; }
    Process& process() { return process_; }
    bool wants_profiling() const { return options_.profiling; }

    /// Opens a library and notes the outcome. A failed import is pressed on with, to find its later faults
    /// too.
    Opening open(const std::string& name, ObjectId caller, Stage stage, OpenFlags flags = {});
    /// Takes the first name that is found, and failing that notes the one at `usual`.
    Opening open_any(const Strings& names, std::size_t usual, ObjectId caller, Stage stage,
                     OpenFlags flags = {});
    void note(const Opening& opening, Stage stage);
    void note(LoadFailure failure, Stage stage);

    /// What cuDNN would open for itself on first use.
    void open_cudnn_parts();
    /// Takes the first of these loaded libraries that has GPU code for the framework's own kernels.
    void find_kernels(const Strings& file_names);
    /// The first loaded object whose file name starts so.
    std::optional<ObjectId> loaded(std::string_view name_prefix) const;

    /// Opens the driver from the program itself if nothing has yet, since the driver is judged regardless.
    LoadReport finish() &&;

private:
    void note(const Resolution& resolution, bool loads, Stage stage);

    FileView& files_;
    Options options_;
    Process process_;
    LoadReport report_;
};

}  // namespace whygpu
