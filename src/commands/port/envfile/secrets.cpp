#include "commands/port/envfile/secrets.hpp"

#include <algorithm>
#include <optional>

#include "base/util/lists.hpp"
#include "base/util/text.hpp"
#include "commands/port/envfile/credentials.hpp"
#include "commands/port/envfile/url_secrets.hpp"

namespace whygpu::envfile {
namespace {

constexpr std::string_view hidden = "***";
constexpr std::string_view wide_colon = "：";

bool is_small_letter(char c) {
    return c >= 'a' && c <= 'z';
}

bool is_word_character(char c) {
    return is_alnum(c) || c == '_' || c == '-';
}

bool is_name_character(char c) {
    return is_word_character(c) || static_cast<unsigned char>(c) > 0x7f;
}

std::string_view take_while(std::string_view text, bool (*belongs)(char)) {
    return {text.begin(), std::ranges::find_if_not(text, belongs)};
}

/// Packages have such names too, as in google-auth=2.1 and tiktoken==0.5.
bool is_version_constraint(std::string_view value) {
    constexpr std::size_t longest_major = 4;
    const std::string_view version = before(value, "=");
    return version.empty() || version == "*" ||
           (is_digit(version.front()) && (has_text(version, ".") || version.size() <= longest_major));
}

/// Up to its closing quote if it has one, and otherwise one word, or two as in "Bearer TOKEN".
std::string_view value_at_start(std::string_view text) {
    static const Strings schemes = words("bearer basic token digest apikey api-key negotiate");
    const std::string_view first = before(text, " ");
    const std::size_t second = text.find_first_not_of(' ', first.size());
    if (contains(schemes, to_lower(first))) return text.substr(0, text.find_first_of(" \t\"'", second));
    const bool is_quoted = text.starts_with('"') || text.starts_with('\'');
    const std::size_t closing = is_quoted ? text.find(text.front(), 1) : std::string_view::npos;
    return text.substr(0, closing != std::string_view::npos ? closing + 1 : text.find_first_of(" \t"));
}

std::string_view without_leading(std::string_view text, std::string_view junk) {
    return text.substr(std::min(text.find_first_not_of(junk), text.size()));
}

struct Value {
    std::string_view text;
    bool is_secret = false;
};

/// For curl's -uNAME:PASSWORD, where `rest` starts at the colon or before it.
Value attached_password(std::string_view option, std::string_view rest) {
    const std::string_view unquoted = after(rest.substr(0, rest.find_first_of(" \t\"'")), ":");
    const std::string_view password =
        unquoted.empty() ? value_at_start(rest.substr(rest.find(':') + 1)) : unquoted;
    // Not -gpu:0, or Docker's -u1000:1000.
    const bool is_id = parse_number(password) && (password.size() <= 2 || parse_number(after(option, "u")));
    return {password, !is_variable_reference(trim(password, "\"")) && !password.empty() && !is_id};
}

/// For NAME:PASSWORD. If it is quoted, the name goes too.
std::optional<Value> password_in(std::string_view login) {
    const std::string_view secret = trim(after(login, ":"), "\"'");
    // Not a URL after pip's --user, or Docker's -u 1000:1000.
    const bool is_other =
        has_text(login, "://") || (parse_number(before(login, ":")) && parse_number(secret));
    if (secret.empty() || is_variable_reference(secret) || is_other) return std::nullopt;
    return Value{login.starts_with('"') || login.starts_with('\'') ? login : after(login, ":"), true};
}

std::optional<Value> bearer_token(std::string_view word) {
    const std::string_view secret = trim(word, "\"'");
    // Not "Bearer tokens".
    if (secret.empty() || is_variable_reference(secret) || secret.starts_with("token")) return std::nullopt;
    return Value{word, true};
}

/// The value at the start of `rest`, if `name` is the name of a secret.
std::optional<Value> value_after(std::string_view name, std::string_view rest) {
    const bool is_option = name.starts_with("--");
    // curl takes NAME:PASSWORD, also as -uNAME:PASSWORD, and after other short options, as in -sSLu.
    const bool is_short = name.starts_with('-') && !is_option;
    const std::string_view attached = rest.substr(0, rest.find_first_of(" \t\"'"));
    if (is_short && has_text(to_lower(name), "u") && has_text(attached, ":") && !has_text(attached, "://") &&
        !attached.starts_with('='))
        return attached_password(name, rest);
    const bool takes_login =
        name == "--user" || name == "--proxy-user" || (is_short && to_lower(name).ends_with('u'));
    if (takes_login && !rest.empty() && contains(" =\"'", rest.front()))
        return password_in(value_at_start(without_leading(rest, " =")));
    // "Bearer" needs no header's name before it.
    if (name == "Bearer" && rest.starts_with(' '))
        return bearer_token(value_at_start(without_leading(rest, " =")));
    const std::string_view marked = without_leading(rest, "\"' \t");
    const std::string_view sign = marked.starts_with(wide_colon) ? wide_colon : marked.substr(0, 1);
    const bool has_sign = sign == "=" || sign == ":" || sign == wide_colon;
    if (!(has_sign || (is_option && rest.starts_with(' '))) || !is_secret_name(name)) return std::nullopt;
    rest = without_leading(has_sign ? marked.substr(sign.size()) : rest, " \t");
    const std::string_view value = value_at_start(rest);
    const bool is_package = sign == "=" && !is_option && std::ranges::any_of(name, is_small_letter);
    if (value.starts_with('=') || value.starts_with(':') || (is_package && is_version_constraint(value)))
        return Value{value};
    // As in "google-auth: needed for the bucket".
    const bool is_remark = sign == ":" && std::ranges::all_of(value, is_small_letter) &&
                           !take_while(without_leading(rest.substr(value.size()), " \t"), is_alnum).empty();
    return Value{value, !is_remark && is_secret_setting(name, trim(value, "\"',"))};
}

/// Quotes stay, so that the mask does not run into what follows it.
std::string masked(std::string_view value) {
    const bool is_quoted =
        value.size() > 1 && value.front() == value.back() && contains("\"'", value.front());
    const std::string quote(value.substr(0, is_quoted ? 1 : 0));
    return quote + std::string(hidden) + quote;
}

/// URLs are passed over, since their secrets are gone and their paths may hold anything.
std::string without_secret_settings(std::string_view line) {
    constexpr std::size_t longest_name = 256;
    std::string result;
    while (!line.empty()) {
        const std::string_view name =
            before(take_while(line.substr(0, longest_name), is_name_character), wide_colon);
        std::size_t length =
            std::max<std::size_t>(name.size(), line.starts_with(wide_colon) ? wide_colon.size() : 1);
        if (line.starts_with("://")) length = std::min(line.find_first_of(" \t"), line.size());
        result += line.substr(0, length);
        line.remove_prefix(length);
        if (const auto value = name.empty() ? std::nullopt : value_after(name, line)) {
            result.append(line.begin(), value->text.begin())
                .append(value->is_secret ? masked(value->text) : value->text);
            line = {value->text.end(), line.end()};
        }
    }
    return result;
}

/// A random word is more often a hash, except in a comment that speaks of a key or a token.
std::string without_tokens(std::string_view line) {
    const bool expects_token = line.starts_with('#') && !has_text(line, "://") && is_secret_name(line);
    std::string result;
    while (!line.empty()) {
        const std::string_view word = take_while(line, is_word_character);
        // A JSON web token has three parts, with dots between them.
        const bool continues = result.ends_with(std::string(hidden) + ".");
        const bool is_token = is_known_token(word) || ((expects_token || continues) && looks_random(word));
        result.append(is_token ? hidden : word).append(line.substr(word.size(), 1));
        line.remove_prefix(std::min(word.size() + 1, line.size()));
    }
    return result;
}

}  // namespace

std::string without_secrets(std::string_view text) {
    const auto cleaned = [](const std::string& line) {
        return without_tokens(without_secret_settings(line));
    };
    // Removing one secret can expose another.
    constexpr int most_passes = 4;
    std::string result(text);
    for (int pass = 0; pass < most_passes; ++pass) {
        std::string next = join(transform(split(without_url_secrets(result), "\n"), cleaned), "\n");
        if (next == result) break;
        result = std::move(next);
    }
    return result;
}

}  // namespace whygpu::envfile
