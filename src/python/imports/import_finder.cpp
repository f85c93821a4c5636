#include "python/imports/import_finder.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/util/lists.hpp"

namespace whygpu {
namespace {

using Imports = std::vector<ImportStatement>;

bool is_identifier_character(char c) {
    return is_alnum(c) || c == '_';
}

std::string_view leading_identifier(std::string_view text) {
    return {text.begin(), std::ranges::find_if_not(text, is_identifier_character)};
}

std::string_view keyword_of(const Statement& statement) {
    return leading_identifier(statement.shape);
}

/// The modules that `is_a_available() and is_b_available()` tests for, as Hugging Face's packages do. Empty
/// for any other condition.
Strings modules_tested_by(std::string_view condition) {
    Strings modules;
    for (const std::string& term : split(replace_all(condition, ")and ", ")&"), "&")) {
        const std::string_view name = leading_identifier(term);
        if (!name.starts_with("is_") || !name.ends_with("_available") || term != std::string(name) + "()")
            return {};
        modules.emplace_back(before(after(name, "is_"), "_available"));
    }
    return modules;
}

/// For the body of a `try`. The first failure skips the rest, so each import depends on the packages before
/// it.
void guard(Imports& imports) {
    Strings earlier;
    for (ImportStatement& it : imports) {
        it.is_guarded = true;
        append(it.only_with, earlier);
        if (!it.module.starts_with('.')) add_once(earlier, std::string(before(it.module, ".")));
    }
}

/// Most context managers around an import are there to catch its failure, or to put it off.
bool lets_imports_fail(const Statement& with) {
    static const Strings known = words("catch_warnings( DlopenGuard( dl_open_guard( no_grad(");
    return !has_text(with.shape, "suppress") &&
           std::ranges::any_of(known, [&](const std::string& it) { return has_text(with.shape, it); });
}

/// Walks the statements, entering only the blocks that always run.
class ImportFinder {
public:
    explicit ImportFinder(const std::vector<Statement>& statements) : statements_(statements) {}

    Imports find() && {
        Imports distinct;
        for (ImportStatement& it : read_block(0, 0).imports) {
            if (!it.is_use || !contains(distinct, it)) distinct.push_back(std::move(it));
        }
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
            block.add(depth > max_nesting ? Block{.may_return = has_text(statement.shape, "return")}
                                          : read_statement(statement, depth));
            block.raises |= depth <= max_nesting && keyword_of(statement) == "raise";
        }
        return block;
    }

    Block body_of(const Statement& header, int depth) { return read_block(header.indent + 1, depth + 1); }
    Block skip_body_of(const Statement& header) { return body_of(header, max_nesting); }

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
        if (has_body && keyword != "class" && (keyword != "with" || !lets_imports_fail(statement)))
            return skip_body_of(statement);

        Block block{effects_of(statement.shape)};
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
            if (const auto alias = aliases_.find(name); alias != aliases_.end()) {
                const std::string_view attribute =
                    rest.starts_with('.') ? leading_identifier(rest.substr(1)) : "";
                const std::string_view following = rest.substr(std::min(attribute.size() + 1, rest.size()));
                // Once a module is patched or its name is reused, its source no longer tells what it has.
                if (rest.starts_with('=') || following.starts_with('='))
                    aliases_.erase(alias);
                else if (!attribute.empty())
                    imports.push_back(
                        {.module = alias->second, .names = {std::string(attribute)}, .is_use = true});
            } else if (const auto function = functions_.find(name); function != functions_.end() &&
                                                                    rest.starts_with('(') &&
                                                                    imports.size() < max_imports) {
                append(imports, function->second);
            }
        }
        if (has_lazy_annotations_ && has_text(shape, ":"))
            std::erase_if(imports, [](const ImportStatement& it) { return it.is_use; });
        return imports;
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
        Imports imports = body_of(header, depth).imports;
        aliases_ = outer_aliases;
        std::erase_if(imports, [](const ImportStatement& it) { return it.is_use; });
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

    Block read_try(const Statement& header, int depth) {
        Block block = body_of(header, depth);
        bool is_caught = false;
        while (const Statement* handler = take_clause(header, "except")) {
            const Block handling = body_of(*handler, depth);
            is_caught |= !handling.raises && !has_text(handler->shape, ":raise");
            block.may_return |= handling.may_return;
        }
        if (is_caught) guard(block.imports);
        if (const Statement* otherwise = take_clause(header, "else"))
            block.add(is_caught ? skip_body_of(*otherwise) : body_of(*otherwise, depth));
        return block;
    }

    /// Two conditions are always false: TYPE_CHECKING, and the flags such as __NUMPY_SETUP__ that are set in
    /// a build.
    Block read_if(const Statement& header, int depth) {
        const std::string_view condition = trim(after(header.shape, "if"), " :");
        if (const Strings modules = modules_tested_by(condition); !modules.empty()) {
            Block block = body_of(header, depth);
            for (ImportStatement& it : block.imports) append(it.only_with, modules);
            return block;
        }
        const bool is_false = !has_text(condition, " ") &&
                              (condition.ends_with("TYPE_CHECKING") || condition.ends_with("_SETUP__"));
        Block skipped = skip_body_of(header);
        skipped.may_return |= has_text(header.shape, ":return");
        const Statement* otherwise = is_false ? take_clause(header, "else") : nullptr;
        return otherwise != nullptr ? body_of(*otherwise, depth) : skipped;
    }

    const std::vector<Statement>& statements_;
    std::size_t next_ = 0;
    std::map<std::string, std::string, std::less<>> aliases_;  ///< The module that each name stands for.
    std::map<std::string, Imports, std::less<>> functions_;
    bool has_lazy_annotations_ = false;
};

}  // namespace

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

std::vector<ImportStatement> find_imports(const std::vector<Statement>& statements) {
    return ImportFinder(statements).find();
}

}  // namespace whygpu
