#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "snapshot/launch.hpp"
#include "snapshot/machine.hpp"

namespace whygpu {

struct Owner {
    uid_t user;
    gid_t group;
};

/// Asks the real driver, each library in a child of its own.
class LiveDriver final : public DriverSource {
public:
    struct Settings {
        std::string root;
        std::chrono::seconds timeout;
        bool allowed = true;                 ///< As root, cuInit may create device files.
        std::optional<Variables> variables;  ///< All of another process's, when it is the one being checked.
        std::optional<Owner> owner;          ///< Of that process.
    };

    explicit LiveDriver(Settings settings) : settings_(std::move(settings)) {}

    DriverAnswer ask(const DriverQuestion& question) override;

private:
    Settings settings_;
};

}  // namespace whygpu
