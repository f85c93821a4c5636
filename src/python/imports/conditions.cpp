#include "python/imports/conditions.hpp"

#include <algorithm>
#include <array>

#include "base/util/lists.hpp"

namespace whygpu {
namespace {

constexpr std::size_t max_flags = 200;

/// The shape with its literals put back, where they are simple enough not to be mistaken for code.
std::string with_literals(const Statement& statement) {
    std::string text;
    auto literal = statement.literals.begin();
    for (const char c : statement.shape) {
        if (c != '$' || literal == statement.literals.end()) {
            text += c;
            continue;
        }
        const bool is_simple = std::ranges::all_of(*literal, is_identifier_character);
        text.append(is_simple ? "'" + *literal + "'" : "?");
        ++literal;
    }
    return text;
}

/// Splits at a keyword, outside brackets and quotes.
Strings split_at(std::string_view expression, std::string_view keyword) {
    Strings terms;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t at = 0; at < expression.size(); ++at) {
        const std::string_view word = leading_identifier(expression.substr(at));
        if (depth == 0 && word == keyword &&
            (at == 0 || expression[at - 1] != '\'' ||
             std::ranges::count(expression.substr(0, at), '\'') % 2 == 0)) {
            terms.emplace_back(trim(expression.substr(start, at - start)));
            start = at + word.size();
        }
        if (!word.empty()) at += word.size() - 1;
        if (has_text("([{", expression.substr(at, 1))) ++depth;
        if (has_text(")]}", expression.substr(at, 1))) --depth;
    }
    terms.emplace_back(trim(expression.substr(start)));
    return terms;
}

/// The argument of `function(ARGUMENT)`, if that is the whole expression.
std::optional<std::string_view> argument_of(std::string_view expression, std::string_view function) {
    if (!expression.starts_with(function) || !expression.ends_with(')')) return std::nullopt;
    const std::string_view rest = expression.substr(function.size());
    int depth = 0;
    const auto* closing = std::ranges::find_if(rest, [&](char c) {
        depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
        return depth == 0;
    });
    if (!rest.starts_with('(') || closing != &rest.back()) return std::nullopt;
    return rest.substr(1, rest.size() - 2);
}

bool is_one_literal(std::string_view text) {
    return text.size() > 2 && text.front() == '\'' && text.find('\'', 1) == text.size() - 1;
}

std::optional<bool> test_of_platform(std::string_view atom) {
    constexpr auto facts = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"sys.platform", "linux"},
         {"os.name", "posix"},
         {"platform.system()", "Linux"},
         {"sys.implementation.name", "cpython"},
         {"platform.python_implementation()", "CPython"}});
    const auto* fact = find_if(facts, [&](const auto& it) { return atom.starts_with(it.first); });
    if (fact == nullptr) return std::nullopt;
    const std::string_view test = atom.substr(fact->first.size());
    if (const auto start = argument_of(test, ".startswith"); start && is_one_literal(*start))
        return fact->second.starts_with(trim(*start, "'"));
    if ((test.starts_with("==") || test.starts_with("!=")) && is_one_literal(test.substr(2)))
        return (trim(test.substr(2), "'") == fact->second) == test.starts_with("==");
    return std::nullopt;
}

std::optional<bool> test_of_version(std::string_view atom, const Version& python) {
    const std::string test = replace_all(atom, "[:2]", "");
    for (const std::string_view comparison : {"sys.version_info>=", "sys.version_info<"}) {
        const Strings parts = words(argument_of(test, comparison).value_or(""), ",");
        if (parts.size() != 2) continue;
        const auto major = parse_number(parts.front());
        const auto minor = parse_number(parts.back());
        if (major && minor && python.major > 0)
            return (python >= Version::of(*major, *minor)) == comparison.ends_with('=');
    }
    return std::nullopt;
}

/// What a name means by convention, where the module takes it from elsewhere.
std::optional<Truth> conventional_value(std::string_view name) {
    if (!is_dotted_name(name)) return std::nullopt;
    // Flags such as __NUMPY_SETUP__ are set only in a build.
    if (name == "False" || name.ends_with("TYPE_CHECKING") || name.ends_with("_SETUP__")) return Truth{false};
    if (name == "True") return Truth{true};
    if (name == "LINUX" || name == "POSIX") return Truth{.value = true, .is_assumed = true};
    if (name == "WINDOWS" || name == "NO_EXTENSIONS") return Truth{.is_assumed = true};
    return std::nullopt;
}

/// Many packages have a variable that turns their extension modules off, and hardly anybody sets it.
bool reads_opt_out_variable(std::string_view atom) {
    const std::string_view name =
        argument_of(atom, "os.environ.get").value_or(argument_of(atom, "os.getenv").value_or(""));
    return is_one_literal(name) && has_text(name, "EXTENSION") &&
           (has_text(name, "NO_") || has_text(name, "DISABLE"));
}

/// The module that `is_NAME_available()` tests for, in Hugging Face's packages.
std::optional<std::string> module_tested_by(std::string_view atom) {
    const std::string_view function = leading_identifier(atom);
    if (!function.starts_with("is_") || !function.ends_with("_available") ||
        atom.substr(function.size()) != "()")
        return std::nullopt;
    const std::string name(before(after(function, "is_"), "_available"));
    if (name == "vision") return "PIL";
    return name == "jinja" ? "jinja2" : name;
}

}  // namespace

Conditions::Conditions(Version python, const std::vector<Statement>& statements)
    : python_(std::move(python)) {
    Strings names;
    for (const Statement& it : statements) {
        if (it.keyword() == "global") append(names, identifiers_in(it.shape));
    }
    global_names_ = std::make_shared<const std::set<std::string>>(names.begin(), names.end());
}

std::optional<Truth> Conditions::of_header(const Statement& header) const {
    const std::string text = with_literals(header);
    return evaluate(trim(after(text, "if"), " :"), 0);
}

void Conditions::follow(const Statement& statement) {
    const std::string name(statement.keyword());
    const std::string_view shape = statement.shape;
    if ((name == "if" || name == "elif") && !has_text(shape, ":=")) return;
    if (shape.ends_with("import*") || has_text(shape, "globals()")) forget_flags();

    const bool assigns = shape.starts_with(name + "=") || shape.starts_with(name + ":bool=");
    const bool is_tracked = assigns && statement.indent == 0 && !global_names_->contains(name);
    std::optional<Truth> value =
        is_tracked ? evaluate(after(with_literals(statement), "="), 0) : std::nullopt;
    // A statement that is not understood may assign any name in it.
    if (!value && !flags_.empty()) {
        for (const std::string& it : identifiers_in(shape)) {
            if (const auto flag = flags_.find(it); flag != flags_.end()) flag->second.reset();
        }
    }
    // What the module assigns outranks a guess from the name.
    const bool is_guessed = assigns && conventional_value(name).value_or(Truth{}).is_assumed;
    if ((value || is_guessed) && (flags_.size() < max_flags || flags_.contains(name)))
        flags_[name] = std::move(value);
}

void Conditions::add_optional_module(const std::string& name, const std::string& package) {
    if (flags_.size() < max_flags)
        flags_[name] = Truth{.value = true, .is_assumed = true, .only_with = {package}, .is_module = true};
}

void Conditions::forget_flags() {
    for (auto& [name, known] : flags_) known.reset();
}

std::optional<Truth> Conditions::evaluate(std::string_view expression, int depth) const {
    constexpr int max_depth = 8;
    constexpr std::size_t max_length = 400;
    if (depth > max_depth || expression.size() > max_length || split_at(expression, "if").size() > 1)
        return std::nullopt;
    if (const Strings terms = split_at(expression, "or"); terms.size() > 1)
        return evaluate_all(terms, true, depth);
    if (const Strings terms = split_at(expression, "and"); terms.size() > 1)
        return evaluate_all(terms, false, depth);
    if (leading_identifier(expression) == "not") {
        std::optional<Truth> inner = evaluate(trim(after(expression, "not")), depth + 1);
        if (!inner || !inner->only_with.empty()) return std::nullopt;
        inner->value = !inner->value;
        return inner;
    }
    for (const std::string_view function : {"", "bool"}) {
        if (const auto inner = argument_of(expression, function)) return evaluate(*inner, depth + 1);
    }
    return evaluate_atom(expression);
}

/// One true term decides an `or`, and one false term an `and`.
std::optional<Truth> Conditions::evaluate_all(const Strings& terms, bool deciding_value, int depth) const {
    std::optional<Truth> all = Truth{!deciding_value};
    for (const std::string& term : terms) {
        std::optional<Truth> one = evaluate(term, depth + 1);
        if (one && one->value == deciding_value) return one;
        if (!one) all.reset();
        if (!one || !all) continue;
        all->is_assumed |= one->is_assumed;
        append(all->only_with, one->only_with);
    }
    return all;
}

std::optional<Truth> Conditions::evaluate_atom(std::string_view atom) const {
    if (const auto flag = flags_.find(atom); flag != flags_.end()) return flag->second;
    if (const auto flag = flags_.find(before(atom, " is not None"));
        flag != flags_.end() && atom.ends_with(" is not None") && flag->second && flag->second->is_module)
        return flag->second;
    if (const auto module = module_tested_by(atom)) return Truth{.value = true, .only_with = {*module}};
    if (reads_opt_out_variable(atom)) return Truth{.is_assumed = true};
    for (const std::optional<bool> value : {test_of_platform(atom), test_of_version(atom, python_)}) {
        if (value) return Truth{*value};
    }
    return conventional_value(atom);
}

}  // namespace whygpu
