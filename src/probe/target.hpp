#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/process.hpp"
#include "snapshot/file_view.hpp"
#include "util/result.hpp"

namespace whygpu {

/// What the user asked to have checked. With nothing set: the Python that the shell would run.
struct Target {
    std::optional<std::string> python;
    std::optional<std::string> environment;
    bool all_environments = false;
    std::optional<int> pid;
    std::optional<std::string> snapshot;
};

/// For any target but a process or a snapshot.
Result<std::vector<Launch>> launches_for(const Target& target, FileView& files, const Launch& shell);

Launch launch_of(int pid, const RunningProcess& process, FileView& files);

}  // namespace whygpu
