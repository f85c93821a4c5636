#pragma once

#include <string>

#include "finding/fix.hpp"
#include "stack/subject.hpp"

namespace whygpu::plan {

/// The folders in which whygpu may change things: the user's own environment, and their own site-packages.
class Territory {
public:
    explicit Territory(const Setting& setting);

    /// Where the journal is kept. Empty when nothing here is the user's to change.
    std::string home() const { return areas_.empty() ? "" : areas_.front(); }
    /// Takes a real path, which need not exist.
    bool holds(const std::string& path) const;
    /// Whether the user can make entries in this folder, or make the folder.
    bool may_write_in(const std::string& folder) const;
    bool allows(const Step& step) const;

    /// For a CUDA that only conda has: a prefix beside the environment, or failing that inside it.
    std::string runtime_prefix(const Version& cuda) const;
    bool is_runtime_prefix(const std::string& path) const;

private:
    Setting setting_;
    Strings areas_;
};

/// The real path that a folder has, or would have once made. Empty if making it would not lead there.
std::string real_folder(FileView& files, const std::string& folder);

/// Whether changing this file is the administrator's business.
bool is_system_file(const Setting& setting, const std::string& path);

}  // namespace whygpu::plan
