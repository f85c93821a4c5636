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
constexpr std::string_view makes_modules_mark = "^";
constexpr std::string_view makes_names_mark = "+";

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view it) { return has_text(text, it); });
}

}  // namespace

Strings encode_imports(std::string_view source) {
    Strings lines;
    for (const ImportStatement& it : find_imports(source)) {
        std::string line;
        for (const std::string& module : it.only_with) line.append(module).append(condition_mark);
        line.append(it.is_guarded ? guarded_mark : "").append(it.is_use ? use_mark : "").append(it.module);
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
