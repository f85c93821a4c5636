#include "python/imports/implied_imports.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"

namespace whygpu {
namespace {

constexpr std::size_t max_names = 1'000;
constexpr std::size_t max_imports_of_statement = 100;

/// Whether some of an expression may go unevaluated.
bool has_branches(std::string_view shape) {
    static const Strings keywords = words("lambda if for and or else assert del");
    return std::ranges::any_of(identifiers_in(shape),
                               [](const std::string& it) { return contains(keywords, it); });
}

/// Packages wrap ctypes in functions of their own, and nearly all give them a name like load_library.
bool is_library_loader(std::string_view function) {
    const Strings parts = words(to_lower(function), "_");
    const auto has = [&](const char* part) { return contains(parts, part); };
    return has("cdll") || has("loadlibrary") ||
           ((has("load") || has("native")) && (has("lib") || has("library")));
}

/// For `a = import_module("b.c")` and `load_library("d")`.
Imports imports_by_call(std::string_view shape, const Strings& literals) {
    const std::string_view start = before(shape, "(");
    const std::string_view callee = start.substr(start.rfind('=') + 1);
    if (start.size() == shape.size() || !is_dotted_name(callee)) return {};
    const std::string_view function = callee.substr(callee.rfind('.') + 1);
    const std::string_view arguments = after(shape, "(");
    if (function == "import_module" && arguments == "$)" && is_dotted_name(literals.back()))
        return {{literals.back()}};
    if (!is_library_loader(function)) return {};

    ImportStatement opened{.is_guarded = true, .kind = ImportStatement::Kind::library};
    for (const std::string& it : literals) {
        const std::string stem(before(path::name(it), ".so"));
        if (is_dotted_name(stem)) append(opened.names, {stem + ".so", "lib" + stem + ".so"});
    }
    return arguments == ")" || !opened.names.empty() ? Imports{opened} : Imports{};
}

/// The part of a statement that is evaluated whenever it is reached.
std::string_view expression_of(const Statement& statement) {
    const std::string_view keyword = statement.keyword();
    // Defaults and annotations are evaluated at once.
    if (keyword == "def") return after(statement.shape, "(");
    if (keyword != "if") return statement.shape;
    const std::string_view condition = trim(after(statement.shape, "if"), " :");
    return condition.starts_with("not ") ? after(condition, " ") : condition;
}

}  // namespace

void ImpliedImports::bind_module(const std::string& name, const std::string& module) {
    forget(name);
    if (modules_.size() < max_names) modules_[name] = module;
}

void ImpliedImports::bind_function(const std::string& name, Imports imports) {
    forget(name);
    imports.resize(std::min(imports.size(), max_imports_of_statement));
    if (!imports.empty() && functions_.size() < max_names)
        functions_[name] = std::make_shared<const Imports>(std::move(imports));
}

void ImpliedImports::forget(const std::string& name) {
    modules_.erase(name);
    functions_.erase(name);
}

Imports ImpliedImports::of(const Statement& statement) {
    const std::string_view expression = expression_of(statement);
    if (has_branches(expression)) return {};
    Imports imports = of_names_in(expression);
    if (statement.keyword() != "def") append(imports, imports_by_call(expression, statement.literals));
    // This imports the module when one of its attributes is used.
    if (expression.substr(leading_identifier(expression).size()) == "=LazyLoader($,globals(),$)" &&
        is_dotted_name(statement.literals.back()))
        bind_module(std::string(statement.keyword()), statement.literals.back());
    return imports;
}

bool ImpliedImports::may_import(const Statement& statement) const {
    const std::string_view start = before(statement.shape, "(");
    if (has_text(start, "import")) return true;
    const std::string_view function = start.substr(start.find_last_of("=. ") + 1);
    return start.size() < statement.shape.size() &&
           (functions_.contains(function) || is_library_loader(function));
}

Imports ImpliedImports::of_names_in(std::string_view shape) {
    const bool has_unevaluated_parts =
        has_lazy_annotations_ && (has_text(shape, ":") || has_text(shape, "->"));
    char last_sign = ' ';  // Outside brackets. It tells an annotation from a value.
    int depth = 0;
    Imports imports;
    for (std::size_t at = 0; at < shape.size() && imports.size() < max_imports_of_statement;) {
        const auto* const end = std::find_if_not(
            shape.begin() + at, shape.end(), [](char c) { return is_identifier_character(c) || c == '.'; });
        const std::string_view dotted(shape.begin() + at, end);
        const char next = end != shape.end() ? *end : ' ';
        const std::string name(before(dotted, "."));
        const std::string attribute(before(after(dotted, "."), "."));
        const auto module = modules_.find(name);
        const auto function = functions_.find(dotted);
        const bool is_evaluated = !has_unevaluated_parts || last_sign == '=';
        if (next == '=' && last_sign != ':') {
            // Once a module is patched or its name is reused, its source no longer tells what it has.
            forget(name);
        } else if (module != modules_.end() && !attribute.empty() && is_evaluated) {
            imports.push_back(
                {.module = module->second, .names = {attribute}, .kind = ImportStatement::Kind::use});
        } else if (function != functions_.end() && next == '(' && is_evaluated) {
            append(imports, *function->second);
        }
        depth += static_cast<int>(contains(std::string_view("([{"), next)) -
                 static_cast<int>(contains(std::string_view(")]}"), next));
        if (depth <= 0 && contains(std::string_view(":=>"), next)) last_sign = next;
        at += dotted.size() + 1;
    }
    return imports;
}

}  // namespace whygpu
