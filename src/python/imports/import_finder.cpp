#include "python/imports/import_finder.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "base/util/lists.hpp"
#include "python/imports/conditions.hpp"
#include "python/imports/implied_imports.hpp"

namespace whygpu {
namespace {

bool is_use(const ImportStatement& it) {
    return it.kind == ImportStatement::Kind::use;
}

/// An import that depends on a great many packages is as good as unknown.
void add_conditions(Imports& imports, const Strings& packages) {
    constexpr std::size_t max_conditions = 16;
    for (ImportStatement& it : imports) {
        for (const std::string& package : packages) add_once(it.only_with, package);
    }
    std::erase_if(imports, [](const ImportStatement& it) { return it.only_with.size() > max_conditions; });
}

/// For the body of a `try`. The first failure skips the rest, so each import depends on the packages before
/// it.
Imports guarded(Imports imports) {
    Imports result;
    Strings earlier;
    for (ImportStatement& it : imports) {
        const std::string package(before(it.module, "."));
        it.is_guarded = true;
        Imports one{std::move(it)};
        add_conditions(one, filter(earlier, [&](const std::string& other) { return other != package; }));
        if (one.empty()) break;
        append(result, std::move(one));
        if (!package.empty()) add_once(earlier, package);
    }
    return result;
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
        : statements_(statements), conditions_(python, statements) {}

    Imports find() && {
        Imports distinct;
        std::set<std::string> uses;
        for (ImportStatement& it : read_block(0, 0).imports) {
            const std::string key =
                it.module + " " + join(it.names, "") + (it.is_guarded ? "?" : " ") + join(it.only_with, " ");
            if (!is_use(it) || uses.insert(key).second) distinct.push_back(std::move(it));
        }
        return distinct;
    }

private:
    static constexpr int max_nesting = 16;
    static constexpr std::size_t max_imports = 10'000;
    static constexpr std::size_t max_functions = 1'000;

    struct Block {
        Imports imports;
        bool raises = false;
        bool may_return = false;  ///< What follows may then never run.

        void add(Block inner) {
            if (!may_return && imports.size() < max_imports) append(imports, std::move(inner.imports));
            may_return |= inner.may_return;
        }
    };

    const Statement& take() {
        conditions_.follow(statements_[next_]);
        return statements_[next_++];
    }

    /// The next statement, if it continues the compound statement with this keyword.
    const Statement* take_clause(const Statement& header, std::string_view keyword) {
        const bool continues = next_ < statements_.size() && statements_[next_].indent == header.indent &&
                               statements_[next_].keyword() == keyword;
        return continues ? &take() : nullptr;
    }

    std::span<const Statement> read_since(std::size_t first) const {
        return std::span(statements_).subspan(first, next_ - first);
    }

    Block read_block(std::size_t indent, int depth) {
        Block block;
        while (next_ < statements_.size() && statements_[next_].indent >= indent) {
            const Statement& statement = take();
            block.add(depth > max_nesting ? Block{.may_return = statement.keyword() == "return"}
                                          : read_statement(statement, depth));
            // Only a function can return, though a skipped block may hold one.
            block.may_return &= is_in_function_;
            block.raises |= depth <= max_nesting && statement.keyword() == "raise";
        }
        return block;
    }

    Block body_of(const Statement& header, int depth) { return read_block(header.indent + 1, depth + 1); }
    /// For a block that may run.
    Block skip_body_of(const Statement& header) { return body_of(header, max_nesting); }
    /// For a block that never runs, whose assignments therefore do not count.
    void drop_body_of(const Statement& header) {
        while (next_ < statements_.size() && statements_[next_].indent > header.indent) ++next_;
    }

    Block read_statement(const Statement& statement, int depth) {
        const std::string_view keyword = statement.keyword();
        if (keyword == "try") return read_try(statement, depth);
        if (keyword == "if") return read_if(statement, depth);
        if (keyword == "def") return read_function(statement, depth);
        if (keyword == "import") return {read_import(statement)};
        if (keyword == "from") return {{read_from(statement)}};
        if (keyword == "with" && has_text(statement.shape, "suppress(")) {
            Block block = body_of(statement, depth);
            return {guarded(std::move(block.imports)), false, block.may_return};
        }
        const bool has_body = next_ < statements_.size() && statements_[next_].indent > statement.indent;
        if (has_body && keyword != "class" && (keyword != "with" || !lets_imports_fail(statement)))
            return skip_body_of(statement);

        Block block{implied_.of(statement)};
        block.may_return = keyword == "return";
        if (has_body) block.add(body_of(statement, depth));
        return block;
    }

    Imports read_import(const Statement& statement) {
        Imports imports;
        for (const std::string& it : words(after(statement.shape, " "), ",")) {
            const std::string module(before(it, " "));
            const std::string top(before(module, "."));
            const std::string alias(after(it, " as "));
            implied_.bind_module(alias.empty() ? top : alias, alias.empty() ? top : module);
            imports.push_back({module});
        }
        return imports;
    }

    ImportStatement read_from(const Statement& statement) {
        if (statement.shape.starts_with("from __future__")) implied_.put_off_annotations();
        for (const std::string& it : identifiers_in(after(statement.shape, "import"))) implied_.forget(it);
        return parse_from(statement.shape);
    }

    Block read_function(const Statement& header, int depth) {
        Block block{implied_.of(header)};
        const std::string name(leading_identifier(after(header.shape, " ")));
        const std::size_t first = next_;
        drop_body_of(header);
        if (header.indent > 0) return block;
        implied_.forget(name);
        // Calling a generator runs none of its body.
        const auto yields = [](const Statement& it) { return has_text(it.shape, "yield"); };
        const auto may_import = [&](const Statement& it) { return implied_.may_import(it); };
        if (std::ranges::none_of(read_since(first), may_import) ||
            std::ranges::any_of(read_since(first), yields) || ++functions_read_ > max_functions)
            return block;

        // Its names are its own, and the module's flags may have changed by the time that it is called.
        ImpliedImports outer_names = implied_;
        Conditions outer_conditions = conditions_;
        conditions_.forget_flags();
        next_ = first;
        is_in_function_ = true;
        Imports imports = body_of(header, depth).imports;
        is_in_function_ = false;
        implied_ = std::move(outer_names);
        conditions_ = std::move(outer_conditions);
        std::erase_if(imports, is_use);
        implied_.bind_function(name, std::move(imports));
        return block;
    }

    Block read_try(const Statement& header, int depth) {
        const std::size_t first = next_;
        Block block = body_of(header, depth);
        const std::size_t first_handler = next_;
        bool is_caught = false;
        while (const Statement* handler = take_clause(header, "except")) {
            const Block handling = body_of(*handler, depth);
            is_caught |= !handling.raises;
            block.may_return |= handling.may_return;
        }
        if (is_caught) {
            block.imports = guarded(std::move(block.imports));
            for (const Statement& it : read_since(first)) {
                if (it.keyword() != "import") continue;
                for (const std::string& name : identifiers_in(it.shape)) implied_.forget(name);
            }
            if (first_handler == first + 1) bind_optional_module(statements_[first], statements_[next_ - 1]);
        }
        if (const Statement* otherwise = take_clause(header, "else"))
            block.add(is_caught ? skip_body_of(*otherwise) : body_of(*otherwise, depth));
        return block;
    }

    /// For `import MODULE as NAME`, with `NAME = None` in case it fails.
    void bind_optional_module(const Statement& import, const Statement& fallback) {
        const Strings parts = words(import.shape);
        if (parts.front() != "import" || parts.size() < 2 || leading_identifier(parts[1]) != parts[1] ||
            fallback.shape != parts.back() + "=None")
            return;
        implied_.bind_module(parts.back(), parts[1]);
        conditions_.add_optional_module(parts.back(), parts[1]);
    }

    /// An `if` with its `elif` and `else` clauses. Once a condition is unknown, so are the later branches,
    /// which are skipped like any other block.
    Block read_if(const Statement& first, int depth) {
        Block block{implied_.of(first)};
        bool is_assumed = false;
        for (const Statement* header = &first; header != nullptr; header = take_branch(first)) {
            const std::optional<Truth> truth =
                header->keyword() == "else" ? Truth{true} : conditions_.of_header(*header);
            is_assumed |= truth && truth->is_assumed;
            if (truth && truth->value) {
                Block branch = body_of(*header, depth);
                for (ImportStatement& it : branch.imports) it.is_guarded |= is_assumed;
                add_conditions(branch.imports, truth->only_with);
                block.add(std::move(branch));
                break;
            }
            if (truth && !truth->is_assumed) {
                drop_body_of(*header);
            } else {
                block.add(skip_body_of(*header));
            }
            if (!truth) break;
        }
        return block;
    }

    const Statement* take_branch(const Statement& header) {
        const Statement* next = take_clause(header, "elif");
        return next != nullptr ? next : take_clause(header, "else");
    }

    const std::vector<Statement>& statements_;
    std::size_t next_ = 0;
    Conditions conditions_;
    ImpliedImports implied_;
    std::size_t functions_read_ = 0;
    bool is_in_function_ = false;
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

Imports find_imports(const std::vector<Statement>& statements, const Version& python) {
    return ImportFinder(statements, python).find();
}

}  // namespace whygpu
