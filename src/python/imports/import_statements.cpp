#include "python/imports/import_statements.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/util/lists.hpp"
#include "python/env/statements.hpp"

namespace whygpu {
namespace {

// Snapshots store these. They are punctuation, so that redaction keeps them.
constexpr std::string_view guarded_mark = "?";
constexpr std::string_view names_mark = " ";
constexpr std::string_view loads_libraries_mark = "!";
constexpr std::string_view makes_modules_mark = "^";
constexpr std::string_view makes_names_mark = "+";

using Imports = std::vector<ImportStatement>;

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view it) { return has_text(text, it); });
}

bool starts_with_keyword(const Statement& statement, std::string_view keyword) {
    const std::string_view rest =
        std::string_view(statement.shape).substr(std::min(keyword.size(), statement.shape.size()));
    return statement.shape.starts_with(keyword) &&
           (rest.empty() || (!is_alnum(rest.front()) && rest.front() != '_'));
}

Strings without_aliases(std::string_view list) {
    return transform(words(list, ",()"),
                     [](const std::string& it) { return std::string(before(trim(it), " ")); });
}

void add_import(const Statement& statement, Imports& imports) {
    const std::string_view shape = statement.shape;
    if (starts_with_keyword(statement, "import")) {
        for (std::string& module : without_aliases(after(shape, " "))) imports.push_back({std::move(module)});
    } else if (starts_with_keyword(statement, "from")) {
        // A shape has spaces only between words, as in "from.import a" and "from a import(b)".
        const std::string_view rest = trim(after(shape, "from"));
        const std::size_t dots = std::min(rest.find_first_not_of('.'), rest.size());
        const bool has_name = has_text(rest, " import") &&
                              (dots == 0 || !glob_matches("import[ (*]*", std::string(rest.substr(dots))));
        const std::string_view module = rest.substr(0, has_name ? rest.find(' ') : dots);
        imports.push_back(
            {std::string(module), without_aliases(after(rest.substr(module.size()), "import"))});
    }
}

/// Walks the statements, entering only the blocks that always run.
class ImportFinder {
public:
    explicit ImportFinder(std::string_view source) : statements_(python_statements(source)) {}

    Imports find() && { return read_block(0, 0).imports; }

private:
    static constexpr int max_nesting = 16;

    struct Block {
        Imports imports;
        bool raises = false;
    };

    Block read_block(std::size_t indent, int depth) {
        Block block;
        while (next_ < statements_.size() && statements_[next_].indent >= indent) {
            const Statement& statement = statements_[next_++];
            if (depth > max_nesting) continue;
            if (starts_with_keyword(statement, "try")) {
                append(block.imports, read_try(statement, depth));
            } else if (starts_with_keyword(statement, "if")) {
                append(block.imports, read_if(statement, depth));
            } else if (statement.shape.ends_with(':')) {
                const bool runs =
                    starts_with_keyword(statement, "with") && !has_text(statement.shape, "suppress");
                Imports inner = body_of(statement, runs ? depth : max_nesting).imports;
                append(block.imports, std::move(inner));
            } else {
                add_import(statement, block.imports);
                block.raises |= starts_with_keyword(statement, "raise");
            }
        }
        return block;
    }

    Block body_of(const Statement& header, int depth) { return read_block(header.indent + 1, depth + 1); }

    /// The next statement, if it continues the compound statement with this keyword.
    const Statement* take_clause(const Statement& header, std::string_view keyword) {
        const bool continues = next_ < statements_.size() && statements_[next_].indent == header.indent &&
                               starts_with_keyword(statements_[next_], keyword);
        return continues ? &statements_[next_++] : nullptr;
    }

    Imports read_try(const Statement& header, int depth) {
        Imports imports = body_of(header, depth).imports;
        bool is_caught = false;
        while (const Statement* handler = take_clause(header, "except")) {
            const bool raises = body_of(*handler, depth).raises || has_text(handler->shape, ":raise");
            is_caught |= !raises;
        }
        // The first failure skips the rest, so only the first import is sure to be tried.
        if (is_caught) imports.resize(std::min<std::size_t>(imports.size(), 1));
        for (ImportStatement& it : imports) it.is_guarded |= is_caught;
        if (const Statement* otherwise = take_clause(header, "else")) {
            Imports more = body_of(*otherwise, depth).imports;
            if (!is_caught) append(imports, std::move(more));
        }
        return imports;
    }

    /// Two conditions are always false: TYPE_CHECKING, and the flags such as __NUMPY_SETUP__ that are set in
    /// a build.
    Imports read_if(const Statement& header, int depth) {
        const std::string_view condition = trim(after(header.shape, "if"), " :");
        const bool is_false = !has_text(condition, " ") &&
                              (condition.ends_with("TYPE_CHECKING") || condition.ends_with("_SETUP__"));
        body_of(header, max_nesting);
        const Statement* otherwise = is_false ? take_clause(header, "else") : nullptr;
        return otherwise != nullptr ? body_of(*otherwise, depth).imports : Imports{};
    }

    std::vector<Statement> statements_;
    std::size_t next_ = 0;
};

}  // namespace

Strings encode_imports(std::string_view source) {
    Strings lines;
    for (const ImportStatement& it : has_text(source, "import") ? ImportFinder(source).find() : Imports{}) {
        std::string line = std::string(it.is_guarded ? guarded_mark : "") + it.module;
        for (const std::string& name : it.names) line.append(names_mark).append(name);
        lines.push_back(std::move(line));
    }
    if (has_any(source, {"CDLL", "LoadLibrary", "load_library", "dlopen", "pathfinder"}))
        lines.emplace_back(loads_libraries_mark);
    if (has_any(source, {"sys.modules[", "meta_path", "__path__", "exec("}))
        lines.emplace_back(makes_modules_mark);
    // Only a __getattr__ of the module itself counts, and not that of a class.
    if (has_any(source, {"\ndef __getattr__", "__getattr__ =", "__getattr__,", "globals()", "locals()",
                         "vars()", "sys.modules[", "exec(", "global_enum"}))
        lines.emplace_back(makes_names_mark);
    return lines;
}

ModuleImports decode_imports(const Strings& lines) {
    ModuleImports result;
    for (const std::string& line : lines) {
        if (line == loads_libraries_mark) {
            result.loads_libraries = true;
        } else if (line == makes_modules_mark) {
            result.makes_modules = true;
        } else if (line == makes_names_mark) {
            result.makes_names = true;
        } else {
            result.imports.push_back({std::string(trim(before(line, names_mark), guarded_mark)),
                                      words(after(line, names_mark)), line.starts_with(guarded_mark)});
        }
    }
    return result;
}

}  // namespace whygpu
