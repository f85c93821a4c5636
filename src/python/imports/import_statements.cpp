#include "python/imports/import_statements.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/util/lists.hpp"
#include "python/imports/import_finder.hpp"

namespace whygpu {
namespace {

// Snapshots store these. They are punctuation, so that redaction keeps them.
constexpr std::string_view guarded_mark = "?";
constexpr std::string_view use_mark = "~";
constexpr std::string_view condition_mark = "&";
constexpr std::string_view names_mark = " ";
constexpr std::string_view loads_libraries_mark = "!";
constexpr std::string_view star_mark = "*";
constexpr std::string_view extends_path_mark = ">";
constexpr std::string_view makes_modules_mark = "^";
constexpr std::string_view makes_names_mark = "+";

std::string code_of(const std::vector<Statement>& statements) {
    std::string code;
    for (const Statement& it : statements) code.append("\n").append(it.shape);
    return code;
}

}  // namespace

Strings encode_imports(std::string_view source) {
    const std::vector<Statement> statements = python_statements(source);
    const std::string code = code_of(statements);
    Strings lines;
    for (const ImportStatement& it : find_imports(statements)) {
        std::string line;
        for (const std::string& module : it.only_with) line.append(module).append(condition_mark);
        line.append(it.is_guarded ? guarded_mark : "").append(it.is_use ? use_mark : "").append(it.module);
        for (const std::string& name : it.names) line.append(names_mark).append(name);
        lines.push_back(std::move(line));
    }
    for (const Statement& it : statements) {
        if (it.shape.starts_with("from") && (it.shape.ends_with("import*")))
            lines.push_back(std::string(star_mark) + parse_from(it.shape).module);
    }
    const auto mark_if = [&](std::string_view mark, std::initializer_list<std::string_view> signs) {
        if (std::ranges::any_of(signs, [&](std::string_view it) { return has_text(code, it); }))
            lines.emplace_back(mark);
    };
    mark_if(loads_libraries_mark, {"CDLL", "LoadLibrary", "load_library", "dlopen", "pathfinder"});
    mark_if(extends_path_mark, {"sys.path.append(", "sys.path.insert("});
    mark_if(makes_modules_mark, {"sys.modules[", "sys.modules.", "meta_path", "__path__", "exec("});
    // Only a __getattr__ of the module itself counts, and not that of a class, whose first parameter is self.
    const bool has_getattr = std::ranges::any_of(statements, [](const Statement& it) {
        return has_text(it.shape, "__getattr__") && !has_text(it.shape, "__getattr__(self") &&
               !has_text(it.shape, ".__getattr__");
    });
    if (has_getattr) lines.emplace_back(makes_names_mark);
    mark_if(makes_names_mark, {"globals()", "locals()", "vars()", "sys.modules[__name__]",
                               "sys.modules[$]=", "\nexec(", "global_enum"});
    return lines;
}

std::string code_without_text(std::string_view source) {
    return code_of(python_statements(source));
}

ModuleImports decode_imports(const Strings& lines) {
    ModuleImports result;
    for (const std::string& line : lines) {
        if (line == loads_libraries_mark) {
            result.loads_libraries = true;
        } else if (line == extends_path_mark) {
            result.extends_path = true;
        } else if (line.starts_with(star_mark)) {
            result.star_sources.emplace_back(after(line, star_mark));
        } else if (line == makes_modules_mark) {
            result.makes_modules = true;
        } else if (line == makes_names_mark) {
            result.makes_names = true;
        } else {
            Strings conditions = split(before(line, names_mark), condition_mark);
            const std::string module = std::move(conditions.back());
            conditions.pop_back();
            result.imports.push_back({join(words(module, std::string(guarded_mark).append(use_mark)), ""),
                                      words(after(line, names_mark)), has_text(module, guarded_mark),
                                      has_text(module, use_mark), std::move(conditions)});
        }
    }
    return result;
}

}  // namespace whygpu
