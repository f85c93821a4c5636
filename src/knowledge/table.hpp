#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "util/version.hpp"

/// The one place that parses TOML. Parsing costs time, so callers keep what they read, and read it late.
namespace whygpu {

struct Row {
    std::map<std::string, std::string, std::less<>> cells;

    /// Empty when there is no such cell.
    std::string text(std::string_view column) const;
    /// Zero when there is no such cell.
    Version version(std::string_view column) const;
};

/// An embedded file's arrays of rows, by name.
std::map<std::string, std::vector<Row>, std::less<>> read_tables(std::string_view file);

/// An embedded file's strings, under keys of the form "section.name".
Row read_sections(std::string_view file);

}  // namespace whygpu
