#include "python/env/statements.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/util/lists.hpp"

namespace whygpu {
namespace {

/// Empty for the escapes that no installer writes.
std::optional<std::string> unescaped(std::string_view text, bool is_bytes) {
    constexpr std::string_view letters = "\\'\"nrt";
    constexpr std::string_view meanings = "\\'\"\n\r\t";
    if (!has_text(text, "\\")) return std::string(text);
    std::string value;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '\\') {
            value += text[at];
            continue;
        }
        const std::string_view escape = text.substr(++at);
        if (const auto simple = letters.find(escape.substr(0, 1)); simple != std::string_view::npos) {
            value += meanings[simple];
            continue;
        }
        const auto byte = parse_number<unsigned char>(escape.substr(1, 2), 16).value_or(0);
        if (!escape.starts_with('x') || byte == 0 || (byte > 0x7f && !is_bytes)) return std::nullopt;
        value += static_cast<char>(byte);
        at += 2;
    }
    return value;
}

class StatementReader {
public:
    explicit StatementReader(std::string_view source) : rest_(source) {}

    std::vector<Statement> read() && {
        start_line();
        while (!rest_.empty()) read_token();
        end_statement();
        return std::move(statements_);
    }

private:
    std::string_view take(std::size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    bool is_at_quote() const { return rest_.starts_with('"') || rest_.starts_with('\''); }

    void start_line() {
        indent_ = take(rest_.find_first_not_of(" \t")).size();
        is_nested_ = indent_ > 0;
    }

    void end_statement() {
        current_.is_nested = is_nested_;
        current_.indent = indent_;
        if (!current_.shape.empty()) statements_.push_back(std::exchange(current_, {}));
    }

    void read_token() {
        if (is_at_quote()) {
            read_literal("");
        } else if (is_identifier_character(rest_.front())) {
            read_word();
        } else if (rest_.starts_with('#')) {
            take(rest_.find('\n'));
        } else if (rest_.starts_with('\\')) {
            take(rest_.starts_with("\\\r") ? 3 : 2);
        } else {
            read_punctuation(take(1).front());
        }
    }

    void read_word() {
        static constexpr auto block_keywords =
            std::to_array<std::string_view>({"async", "class", "def", "elif", "else", "except", "finally",
                                             "for", "if", "try", "while", "with"});
        const std::string_view word = take(leading_identifier(rest_).size());
        if (is_at_quote() && word.find_first_not_of("bBfFrRuU") == std::string_view::npos) {
            read_literal(to_lower(word));
            return;
        }
        opens_block_ |= current_.shape.empty() && contains(block_keywords, word);
        is_nested_ |= opens_block_;
        if (!current_.shape.empty() && is_identifier_character(current_.shape.back())) current_.shape += ' ';
        current_.shape += word;
    }

    void read_punctuation(char c) {
        constexpr auto is_one_of = [](char it, std::string_view set) { return contains(set, it); };
        if (is_one_of(c, "([{")) ++depth_;
        if (is_one_of(c, ")]}") && depth_ > 0) --depth_;
        if (depth_ == 0 && is_one_of(c, ";\n")) {
            end_statement();
            opens_block_ = false;
            if (c == '\n') start_line();
        } else if (!is_one_of(c, " \t\r\n")) {
            current_.shape += c == '$' ? '?' : c;
        }
        // A block may follow on its header's line, as in `try: a; b`.
        if (c == ':' && depth_ == 0 && opens_block_ && !rest_.starts_with('=') &&
            !has_text(current_.shape, "lambda")) {
            end_statement();
            opens_block_ = false;
            ++indent_;
        }
    }

    void read_literal(std::string_view prefix) {
        const std::string_view quote = take(rest_.starts_with(std::string(3, rest_.front())) ? 3 : 1);
        std::size_t size = 0;
        while (size < rest_.size() &&
               (rest_[size] != quote.front() || !rest_.substr(size).starts_with(quote)))
            size += rest_[size] == '\\' ? 2U : 1U;
        const std::string_view text = take(size);
        const bool is_closed = take(quote.size()) == quote;

        std::optional<std::string> value;
        if (is_closed && !has_text(prefix, "f"))
            value = has_text(prefix, "r") ? std::string(text) : unescaped(text, has_text(prefix, "b"));
        current_.shape += value ? '$' : '?';
        if (value) current_.literals.push_back(std::move(*value));
    }

    std::string_view rest_;
    std::vector<Statement> statements_;
    Statement current_;
    std::size_t depth_ = 0;
    std::size_t indent_ = 0;
    bool is_nested_ = false;
    bool opens_block_ = false;
};

}  // namespace

std::string_view leading_identifier(std::string_view text) {
    return {text.begin(), std::ranges::find_if_not(text, is_identifier_character)};
}

std::string_view Statement::keyword() const {
    return leading_identifier(shape);
}

Strings identifiers_in(std::string_view shape) {
    Strings found;
    for (std::size_t at = 0; at < shape.size(); ++at) {
        const std::string_view name = leading_identifier(shape.substr(at));
        if (!name.empty()) found.emplace_back(name);
        at += name.size();
    }
    return found;
}

bool is_dotted_name(std::string_view text) {
    return std::ranges::all_of(
        split(text, "."), [](const std::string& it) { return !it.empty() && leading_identifier(it) == it; });
}

std::vector<Statement> python_statements(std::string_view source) {
    return StatementReader(source).read();
}

}  // namespace whygpu
