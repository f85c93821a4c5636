#pragma once

#include <memory>
#include <string>

#include "probe/target.hpp"
#include "snapshot/snapshot.hpp"

namespace whygpu {

struct ProbeOptions {
    std::string root;  ///< Empty for this machine.
    int timeout_seconds = 8;
    bool no_driver_calls = false;
};

/// A machine to diagnose, with whatever its answers come from.
class Session {
public:
    /// This machine or a stored snapshot, as the target says.
    static Result<std::unique_ptr<Session>> open(const Target& target, const ProbeOptions& options);

    explicit Session(Snapshot snapshot, std::unique_ptr<FileSource> files = {},
                     std::unique_ptr<DriverSource> driver = {})
        : snapshot_(std::move(snapshot)),
          files_(std::move(files)),
          driver_(std::move(driver)),
          machine_(snapshot_, files_.get(), driver_.get()) {}

    Machine& machine() { return machine_; }
    const Snapshot& snapshot() const { return snapshot_; }

private:
    Snapshot snapshot_;
    std::unique_ptr<FileSource> files_;
    std::unique_ptr<DriverSource> driver_;
    Machine machine_;
};

}  // namespace whygpu
