#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "snapshot/snapshot.hpp"

namespace whygpu {

/// Replaces what identifies people and machines, the same way everywhere, so that a snapshot still replays.
class Redactor {
public:
    enum class Reach {
        everywhere,   ///< Also a name that stands as a word in any other path, as in /data/alice_envs.
        home_folders  ///< For users with names like "nvidia" or "cuda", which other paths need.
    };

    /// `names` are login and host names. Those of home folders are found in the snapshot.
    Redactor(const Snapshot& snapshot, const Strings& names, Reach reach, std::uint64_t salt);

    std::string operator()(std::string_view text) const;

private:
    void learn(const std::string& name);
    std::string without_names(std::string_view text) const;
    void scramble_uuids(std::string& text) const;

    std::map<std::string, std::string, std::greater<>> aliases_;  ///< "ann-lee" comes before "ann".
    Strings home_parents_{"/home/"};
    Reach reach_;
    std::uint64_t salt_;
};

}  // namespace whygpu
