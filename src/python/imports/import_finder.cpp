#include "python/imports/import_finder.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "python/imports/conditions.hpp"

namespace whygpu {
namespace {

using Imports = std::vector<ImportStatement>;
using ImportKind = ImportStatement::Kind;

std::string_view keyword_of(const Statement& statement) {
    return leading_identifier(statement.shape);
}

bool is_use(const ImportStatement& it) {
    return it.kind == ImportKind::use;
}

/// Packages wrap ctypes in functions of their own, and nearly all give them a name like load_library.
bool opens_library(std::string_view function) {
    const std::string name = to_lower(function);
    return name == "cdll" || has_text(after(name, "load"), "lib") || name.ends_with("native_library");
}

/// What a statement does through a call: import_module("a.b"), or load_library("c").
Imports imports_by_call(const Statement& statement) {
    const std::string_view call = before(statement.shape, "(");
    const std::string_view function = call.substr(call.find_last_of(" .=") + 1);
    if (call.size() == statement.shape.size() || keyword_of(statement) == "class" ||
        has_text(call, "lambda") || has_text(call, " and ") || has_text(call, " or ") ||
        has_text(statement.shape, "else"))
        return {};
    if (function == "import_module" && after(statement.shape, "(") == "$)" &&
        is_module_name(statement.literals.back()))
        return {{statement.literals.back()}};
    if (!opens_library(function)) return {};
    ImportStatement opened{.is_guarded = true, .kind = ImportKind::library};
    for (const std::string& it : statement.literals) {
        const std::string stem(before(path::name(it), ".so"));
        if (is_module_name(stem)) append(opened.names, {stem + ".so", "lib" + stem + ".so"});
    }
    return statement.literals.empty() || !opened.names.empty() ? Imports{opened} : Imports{};
}

/// For the body of a `try`. The first failure skips the rest, so each import depends on the packages before
/// it.
void guard(Imports& imports) {
    Strings earlier;
    for (ImportStatement& it : imports) {
        it.is_guarded = true;
        const std::string package(before(it.module, "."));
        append(it.only_with, filter(earlier, [&](const std::string& one) { return one != package; }));
        if (!package.empty()) add_once(earlier, package);
    }
}

/// Most context managers around an import are there to catch its failure, or to put it off.
bool lets_imports_fail(const Statement& with) {
    static const Strings known = words("catch_warnings( DlopenGuard( dl_open_guard( no_grad(");
    return std::ranges::any_of(known, [&](const std::string& it) { return has_text(with.shape, it); });
}

/// Walks the statements, entering only the blocks that always run.
class ImportFinder {
public:
    ImportFinder(const std::vector<Statement>& statements, const Version& python)
        : statements_(statements), conditions_(python) {}

    Imports find() && {
        Imports distinct;
        for (ImportStatement& it : read_block(0, 0).imports) {
            if (!is_use(it) || !contains(distinct, it)) distinct.push_back(std::move(it));
        }
        append(distinct, std::move(on_demand_));
        return distinct;
    }

private:
    static constexpr int max_nesting = 16;
    static constexpr std::size_t max_imports = 10'000;
    static constexpr std::size_t max_functions = 1'000;
    static constexpr std::size_t max_imports_of_function = 100;

    struct Block {
        Imports imports;
        bool raises = false;
        bool may_return = false;  ///< What follows may then never run.

        void add(Block inner) {
            if (!may_return && imports.size() < max_imports) append(imports, std::move(inner.imports));
            may_return |= inner.may_return;
        }
    };

    Block read_block(std::size_t indent, int depth) {
        Block block;
        while (next_ < statements_.size() && statements_[next_].indent >= indent) {
            const Statement& statement = statements_[next_++];
            conditions_.follow(statement, statement.indent == 0);
            block.add(depth > max_nesting ? Block{.may_return = has_text(statement.shape, "return")}
                                          : read_statement(statement, depth));
            // Only a function can return, though a skipped block may hold one.
            block.may_return &= is_in_function_;
            block.raises |= depth <= max_nesting && keyword_of(statement) == "raise";
        }
        return block;
    }

    Block body_of(const Statement& header, int depth) { return read_block(header.indent + 1, depth + 1); }
    Block skip_body_of(const Statement& header) { return body_of(header, max_nesting); }

    /// For a block that never runs, whose assignments therefore do not count.
    void drop_body_of(const Statement& header) {
        while (next_ < statements_.size() && statements_[next_].indent > header.indent) ++next_;
    }

    Block read_statement(const Statement& statement, int depth) {
        const std::string_view keyword = keyword_of(statement);
        if (keyword == "try") return read_try(statement, depth);
        if (keyword == "if") return read_if(statement, depth);
        if (keyword == "def") return read_function(statement, depth);
        if (keyword == "import") return {read_import(statement)};
        if (keyword == "from") {
            has_lazy_annotations_ |= statement.shape.starts_with("from __future__");
            return {{parse_from(statement.shape)}};
        }
        const bool has_body = next_ < statements_.size() && statements_[next_].indent > statement.indent;
        if (keyword == "with" && has_text(statement.shape, "suppress(")) {
            Block block = body_of(statement, depth);
            guard(block.imports);
            return block;
        }
        if (has_body && keyword != "class" && (keyword != "with" || !lets_imports_fail(statement)))
            return skip_body_of(statement);

        Block block{effects_of(statement.shape)};
        append(block.imports, imports_by_call(statement));
        // As in xgr = LazyLoader("xgr", globals(), "xgrammar"), which imports when an attribute is used.
        if (after(statement.shape, keyword) == "=LazyLoader($,globals(),$)" &&
            is_module_name(statement.literals.back()))
            aliases_[std::string(keyword)] = statement.literals.back();
        block.may_return = keyword == "return";
        if (has_body) block.add(body_of(statement, depth));
        return block;
    }

    Imports read_import(const Statement& statement) {
        Imports imports;
        for (const std::string& it : words(after(statement.shape, " "), ",")) {
            const std::string module(before(it, " "));
            const std::string top(before(module, "."));
            aliases_[has_text(it, " as ") ? std::string(after(it, " as ")) : top] =
                has_text(it, " as ") ? module : top;
            imports.push_back({module});
        }
        return imports;
    }

    /// The attributes of imported modules that an expression uses, and the imports of the functions that it
    /// calls.
    Imports effects_of(std::string_view shape) {
        Imports imports;
        for (std::size_t at = 0; at < shape.size(); ++at) {
            const std::string_view name = leading_identifier(shape.substr(at));
            const bool is_attribute = at > 0 && shape[at - 1] == '.';
            at += name.size();
            if (name.empty() || is_attribute) continue;
            // These decide what else is evaluated.
            for (const std::string_view keyword :
                 {"lambda", "if", "for", "and", "or", "else", "elif", "while", "except", "async", "del"}) {
                if (name == keyword) return {};
            }
            const std::string_view rest = shape.substr(at);
            if (aliases_.contains(name)) {
                append(imports, use_of_module(name, shape.substr(0, at - name.size()), rest));
            } else if (const auto function = functions_.find(name); function != functions_.end() &&
                                                                    rest.starts_with('(') &&
                                                                    imports.size() < max_imports) {
                append(imports, function->second);
            }
        }
        return imports;
    }

    /// `lead` and `rest` are the parts of the statement before and after the module's name.
    Imports use_of_module(std::string_view name, std::string_view lead, std::string_view rest) {
        const auto alias = aliases_.find(name);
        const std::string_view attribute = rest.starts_with('.') ? leading_identifier(rest.substr(1)) : "";
        const auto* const end =
            std::ranges::find_if_not(rest, [](char c) { return is_identifier_character(c) || c == '.'; });
        const char following = end != rest.end() ? *end : ' ';
        // Once a module is patched or its name is reused, its source no longer tells what it has.
        if (following == '=' && !lead.ends_with(':')) {
            aliases_.erase(alias);
            return {};
        }
        const bool may_be_annotation = has_text(lead, ":") || lead.ends_with("->") || rest.ends_with(':');
        const bool is_call = following == '(' && !has_text(lead, "Annotated");
        if (attribute.empty() || (has_lazy_annotations_ && may_be_annotation && !is_call)) return {};
        return {{.module = alias->second, .names = {std::string(attribute)}, .kind = ImportKind::use}};
    }

    Block read_function(const Statement& header, int depth) {
        // Defaults and annotations are evaluated at once.
        Block block{effects_of(after(header.shape, "("))};
        if (header.indent > 0) {
            skip_body_of(header);
            return block;
        }
        const auto outer_aliases = aliases_;
        const std::size_t first = next_;
        // The flags may have changed by the time that it is called.
        Conditions outer_conditions = conditions_;
        conditions_.forget_flags();
        is_in_function_ = true;
        Imports imports = body_of(header, depth).imports;
        is_in_function_ = false;
        aliases_ = outer_aliases;
        conditions_ = std::move(outer_conditions);
        for (const Statement& it : std::span(statements_).subspan(first, next_ - first)) {
            if (keyword_of(it) == "global") conditions_.follow(it, false);
        }
        std::erase_if(imports, is_use);
        imports.resize(std::min(imports.size(), max_imports_of_function));
        // Calling a generator runs none of its body.
        const bool is_generator =
            std::ranges::any_of(std::span(statements_).subspan(first, next_ - first),
                                [](const Statement& it) { return has_text(it.shape, "yield"); });
        if (!imports.empty() && !is_generator && functions_.size() < max_functions)
            functions_[std::string(leading_identifier(after(header.shape, " ")))] = std::move(imports);
        return block;
    }

    /// The next statement, if it continues the compound statement with this keyword.
    const Statement* take_clause(const Statement& header, std::string_view keyword) {
        const bool continues = next_ < statements_.size() && statements_[next_].indent == header.indent &&
                               keyword_of(statements_[next_]) == keyword;
        return continues ? &statements_[next_++] : nullptr;
    }

    /// The handler binds the name to None only if the module is not installed.
    void bind_optional_module(const Statement& import) {
        if (has_text(import.shape, ",")) return;
        const std::string package(leading_identifier(read_import(import).front().module));
        const std::string_view alias = after(import.shape, " as ");
        conditions_.add_optional_module(alias.empty() ? package : std::string(alias), package);
    }

    Block read_try(const Statement& header, int depth) {
        const std::size_t first = next_;
        Block block = body_of(header, depth);
        const bool is_one_import = next_ == first + 1 && statements_[first].shape.starts_with("import ");
        bool is_caught = false;
        while (const Statement* handler = take_clause(header, "except")) {
            const Block handling = body_of(*handler, depth);
            is_caught |= !handling.raises && !has_text(handler->shape, ":raise");
            block.may_return |= handling.may_return;
        }
        if (is_caught) guard(block.imports);
        if (is_caught && is_one_import && header.indent == 0) bind_optional_module(statements_[first]);
        if (const Statement* otherwise = take_clause(header, "else"))
            block.add(is_caught ? skip_body_of(*otherwise) : body_of(*otherwise, depth));
        return block;
    }

    /// An `if` with its `elif` and `else` clauses. Once a condition is unknown, so are the later branches,
    /// which are skipped like any other block.
    Block read_if(const Statement& first, int depth) {
        Block block{imports_by_call(first)};
        bool assumes_unset_variable = false;
        for (const Statement* header = &first; header != nullptr; header = take_branch(first)) {
            const std::optional<Truth> truth =
                keyword_of(*header) == "else" ? Truth{true} : conditions_.of_header(*header);
            assumes_unset_variable |= truth && truth->assumes_unset_variable;
            if (truth && truth->value) {
                block.add(read_branch(*header, {true, assumes_unset_variable, truth->only_with}, depth));
                break;
            }
            if (truth && truth->is_certain()) {
                read_unused_branch(*header, depth);
                continue;
            }
            block.may_return |= skip_body_of(*header).may_return || has_text(header->shape, ":return");
            if (!truth) break;
        }
        return block;
    }

    const Statement* take_branch(const Statement& header) {
        const Statement* next = take_clause(header, "elif");
        return next != nullptr ? next : take_clause(header, "else");
    }

    Block read_branch(const Statement& header, const Truth& truth, int depth) {
        Block block = body_of(header, depth);
        for (ImportStatement& it : block.imports) {
            it.is_guarded |= truth.assumes_unset_variable;
            append(it.only_with, truth.only_with);
        }
        return block;
    }

    /// A package that imports its parts on demand lists them for type checkers.
    void read_unused_branch(const Statement& header, int depth) {
        if (!header.shape.ends_with("TYPE_CHECKING:") || depth > 0) {
            drop_body_of(header);
            return;
        }
        const std::size_t first = next_;
        drop_body_of(header);
        for (const Statement& it : std::span(statements_).subspan(first, next_ - first)) {
            if (!it.shape.starts_with("from.") || it.indent != statements_[first].indent) continue;
            on_demand_.push_back(parse_from(it.shape));
            on_demand_.back().kind = ImportKind::on_demand;
        }
    }

    const std::vector<Statement>& statements_;
    std::size_t next_ = 0;
    Conditions conditions_;
    Imports on_demand_;
    std::map<std::string, std::string, std::less<>> aliases_;  ///< The module that each name stands for.
    std::map<std::string, Imports, std::less<>> functions_;
    bool is_in_function_ = false;
    bool has_lazy_annotations_ = false;
};

}  // namespace

bool is_module_name(std::string_view text) {
    return std::ranges::all_of(
        split(text, "."), [](const std::string& it) { return !it.empty() && leading_identifier(it) == it; });
}

/// A shape has spaces only between words, as in "from.import a" and "from a import(b)".
ImportStatement parse_from(std::string_view shape) {
    const std::string_view rest = trim(after(shape, "from"));
    const std::size_t dots = std::min(rest.find_first_not_of('.'), rest.size());
    const std::string_view module =
        rest.substr(0, leading_identifier(rest.substr(dots)) == "import" ? dots : rest.find(' '));
    return {std::string(module),
            transform(words(after(rest.substr(module.size()), "import"), ",()"),
                      [](const std::string& it) { return std::string(before(trim(it), " ")); })};
}

std::vector<ImportStatement> find_imports(const std::vector<Statement>& statements, const Version& python) {
    return ImportFinder(statements, python).find();
}

}  // namespace whygpu
