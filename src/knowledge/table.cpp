#include "knowledge/table.hpp"

#include <toml++/toml.h>

#include "knowledge/embedded.hpp"

namespace whygpu {
namespace {

void add_cells(Row& row, const toml::node& node, const std::string& prefix) {
    const toml::table* table = node.as_table();
    if (table == nullptr) return;
    for (const auto& [key, value] : *table) {
        row.cells.emplace(prefix + std::string(key.str()), value.value_or(std::string()));
    }
}

}  // namespace

std::string Row::text(std::string_view column) const {
    const auto cell = cells.find(column);
    return cell == cells.end() ? std::string() : cell->second;
}

Version Row::version(std::string_view column) const {
    return Version::parse(text(column)).value_or(Version{});
}

std::map<std::string, std::vector<Row>, std::less<>> read_tables(std::string_view file) {
    std::map<std::string, std::vector<Row>, std::less<>> tables;
    const toml::table document = toml::parse(embedded_file(file), file);
    for (const auto& [name, value] : document) {
        const toml::array* rows = value.as_array();
        if (rows == nullptr) continue;
        for (const toml::node& row : *rows)
            add_cells(tables[std::string(name.str())].emplace_back(), row, "");
    }
    return tables;
}

Row read_sections(std::string_view file) {
    Row strings;
    const toml::table document = toml::parse(embedded_file(file), file);
    for (const auto& [name, section] : document) add_cells(strings, section, std::string(name.str()) + ".");
    return strings;
}

}  // namespace whygpu
