#include "python/imports/lazy_package.hpp"

#include <algorithm>
#include <set>

#include "base/util/lists.hpp"
#include "python/imports/import_finder.hpp"

namespace whygpu {
namespace {

/// Such a package may answer with a placeholder when an import fails.
bool may_catch_errors(const std::vector<Statement>& statements) {
    const auto passes_on = [](const Statement& it) {
        return it.shape == "raise" || (it.keyword() == "raise" && contains(identifiers_in(it.shape), "from"));
    };
    return std::ranges::count(statements, "except", &Statement::keyword) >
           std::ranges::count_if(statements, passes_on);
}

/// The names of `from MODULE import NAMES` that keep their spelling.
ImportStatement without_renamed(const Statement& statement) {
    ImportStatement import = parse_from(statement.shape);
    import.kind = ImportStatement::Kind::on_demand;
    for (const std::string& it : words(after(statement.shape, "import"), ",()")) {
        if (has_text(it, " as ") && trim(before(it, " as ")) != after(it, " as "))
            std::erase(import.names, trim(before(it, " as ")));
    }
    return import;
}

}  // namespace

bool has_module_getattr(const std::vector<Statement>& statements) {
    return std::ranges::any_of(statements, [](const Statement& it) {
        return has_text(it.shape, "__getattr__") && !has_text(it.shape, "__getattr__(self") &&
               !has_text(it.shape, ".__getattr__");
    });
}

Imports imports_on_demand(const std::vector<Statement>& statements) {
    const auto replaces_module = [](const Statement& it) {
        return it.shape.starts_with("sys.modules[__name__]=");
    };
    if (!has_module_getattr(statements) && std::ranges::none_of(statements, replaces_module)) return {};

    Imports imports;
    std::set<std::string> names_at_run_time;
    bool is_for_checkers = false;
    std::size_t block_indent = 0;
    for (const Statement& it : statements) {
        if (it.indent == 0) {
            is_for_checkers =
                it.keyword() == "if" && it.shape.ends_with("TYPE_CHECKING:") && !has_text(it.shape, "not ");
            block_indent = 0;
        } else if (block_indent == 0) {
            block_indent = it.indent;
        }
        if (!is_for_checkers) {
            for (std::string& name : identifiers_in(it.shape)) names_at_run_time.insert(std::move(name));
        } else if (it.indent == block_indent && it.shape.starts_with("from.")) {
            imports.push_back(without_renamed(it));
        }
    }
    const bool is_guarded = may_catch_errors(statements);
    for (ImportStatement& it : imports) {
        it.is_guarded = is_guarded;
        std::erase_if(it.names, [&](const std::string& name) { return names_at_run_time.contains(name); });
    }
    std::erase_if(imports, [](const ImportStatement& it) { return it.names.empty(); });
    return imports;
}

}  // namespace whygpu
