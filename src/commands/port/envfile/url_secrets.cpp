// Removes secrets from URLs without parsing them. A URL library would reject or misread the URLs that matter
// most here: those with an unescaped @, / or # in the password, a ${VARIABLE}, or no scheme. It would also
// respell the rest, which must stay as the user wrote it.

#include "commands/port/envfile/url_secrets.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/text.hpp"
#include "commands/port/envfile/credentials.hpp"

namespace whygpu::envfile {
namespace {

constexpr std::string_view scheme_mark = "://";

bool is_secret_parameter(std::string_view parameter) {
    static const Strings endings = words("key sig signature auth pass code");
    const std::string name = to_lower(trim(before(parameter, "="), "\\"));
    const std::string_view value = after(parameter, "=");
    if (is_variable_reference(value) || name == "id") return false;
    return is_secret_name(name) || is_secret_setting(name, value) ||
           (!has_text(parameter, "=") && looks_random(parameter)) ||
           std::ranges::any_of(endings, [&](const std::string& it) { return name.ends_with(it); });
}

std::string public_parameters(std::string_view text, char mark) {
    Strings parameters = split(text, "&");
    std::erase_if(parameters, is_secret_parameter);
    return parameters.empty() ? "" : mark + join(parameters, "&");
}

bool starts_with_host(std::string_view text) {
    return has_text(text, "/") && glob_matches("[a-z]*.[a-z][a-z]*", std::string(before(text, "/")));
}

/// With its @. A password may hold an @, a quote or a slash that nobody escaped; a port is all digits.
std::string_view login_in(std::string_view url, bool is_ssh) {
    const std::string_view head = before(url, "/");
    const std::string_view login = head.substr(0, head.rfind('@') + 1);
    const std::string_view host = head.substr(login.size());
    const bool hides_slash = !is_ssh && has_text(host, ":") && !has_text(host, "[") &&
                             !parse_number(trim(after(host, ":"), ",;:)]'"));
    const std::size_t later = url.find('@', head.size());
    if (later == std::string_view::npos) return login;
    // ann:12/ab@mirror could also be a host, a port and a revision, but a repository's path has an owner too.
    const std::string_view path = url.substr(head.size(), later - head.size());
    const bool may_be_repository =
        host.find_first_of(".[") != std::string_view::npos || std::ranges::count(path, '/') > 1;
    const bool has_later_host = !is_ssh && has_text(head, ":") && !path.ends_with(".git") &&
                                !path.ends_with('/') &&
                                (!may_be_repository || starts_with_host(url.substr(later + 1)) ||
                                 has_text(url.substr(later), "/simple"));
    if (!hides_slash && !has_later_host) return login;
    // The password may hold another @ as well.
    return url.substr(0, url.substr(0, url.find('/', later)).rfind('@') + 1);
}

bool is_harmless(std::string_view login, bool is_ssh) {
    // A longer name, or one with no password over HTTP, is itself the token.
    constexpr std::size_t longest_name = 32;
    const std::string_view name = before(login, ":");
    if (!has_text(login, ":")) return is_ssh || is_variable_reference(name);
    return is_variable_reference(after(login, ":")) &&
           (name.size() <= longest_name || is_variable_reference(name));
}

bool is_in_domain(std::string_view host, std::string_view domain) {
    return host == domain || host.ends_with("." + std::string(domain));
}

/// Whether a hash or an id is to be expected here. `parts` has the host, and then the path's segments.
bool is_place_for_hash(const Strings& parts, std::size_t at) {
    static const Strings domains = words(
        "github.com githubusercontent.com gitlab.com gitee.com bitbucket.org huggingface.co hf-mirror.com "
        "pythonhosted.org dev.azure.com visualstudio.com");
    static const Strings marks = words("+f sha256 commit commits tree blob raw resolve archive");
    const bool is_pypi_layout = at > 3 && parts[at - 1].size() == 2 && parts[at - 2].size() == 2;
    return is_pypi_layout || contains(marks, parts[at - 1]) ||
           (may_be_git_commit(parts[at]) && !contains(parts, "simple")) ||
           std::ranges::any_of(domains, [&](const auto& it) { return is_in_domain(parts[0], it); });
}

/// The layouts that services document for their tokens, whatever the token looks like.
bool is_place_for_token(const Strings& parts, std::size_t at) {
    static const Strings marks = words("priv auth token tokens key apikey api-key access_token");
    const std::string& host = parts[0];
    if (is_in_domain(host, "cloudsmith.io") && host.starts_with("dl."))
        return at == 1 && parts[at] != "public" && parts[at] != "basic";
    // Gemfury has /ACCOUNT/ and /TOKEN/ACCOUNT/, but also /ACCOUNT/PACKAGE/.
    if (is_in_domain(host, "fury.io") || is_in_domain(host, "gemfury.com"))
        return at == 1 && parts.size() > 2 && !parts[2].empty() && parts[2] != "-" &&
               (parts[1] != to_lower(parts[1]) || looks_random(parts[1]));
    return at > 1 && contains(marks, parts[at - 1]) && !is_place_for_hash(parts, at) && parts[at] != "simple";
}

bool is_token(const Strings& parts, std::size_t at) {
    const std::string& part = parts[at];
    if (part.empty() || is_variable_reference(part)) return false;
    if (is_known_token(part)) return true;
    const bool is_file = at + 1 == parts.size() && has_text(part, ".");
    // What follows the @ in a repository's name is a revision.
    return !is_file && !has_text(part, "@") &&
           (is_place_for_token(parts, at) || (looks_random(part) && !is_place_for_hash(parts, at)));
}

/// conda's tokens stand after /t/, where an index of pip's has the packages that start with that letter.
bool starts_conda_token(const Strings& parts, std::size_t at) {
    if (parts[at] != "t" || at + 1 == parts.size()) return false;
    const std::string& next = parts[at + 1];
    const bool is_package =
        contains(parts, "packages") && to_lower(next).starts_with('t') && !looks_random(next);
    return !next.empty() && !is_variable_reference(next) && !is_package;
}

/// pip expands only names of capitals, digits and underscores.
std::string token_variable_for(std::string_view host) {
    std::string name(before(host, ":"));
    for (char& c : name) {
        if (!is_alnum(c)) c = '_';
        if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
    }
    return (name.empty() || is_digit(name.front()) ? "${HOST_" : "${") + name + "_TOKEN}";
}

std::string public_path(std::string_view host_and_path) {
    constexpr std::size_t most_parts = 128;
    const Strings parts = split(host_and_path, "/");
    if (parts.size() > most_parts) return parts.front();
    Strings kept{parts.front()};
    for (std::size_t at = 1; at < parts.size(); ++at) {
        if (starts_conda_token(parts, at)) {
            ++at;
        } else {
            kept.push_back(is_token(parts, at) ? token_variable_for(parts.front()) : parts[at]);
        }
    }
    return join(kept, "/");
}

std::string with_fewer_secrets(std::string_view url, bool is_ssh) {
    const std::string_view login = login_in(url, is_ssh);
    std::string result(is_harmless(trim(login, "@"), is_ssh) ? login : "");
    url.remove_prefix(login.size());
    const std::string_view place = url.substr(0, url.find_first_of("#'"));
    result += public_path(before(place, "?"));
    if (has_text(place, "?")) result += public_parameters(after(place, "?"), '?');
    // A fragment with no name is a file's checksum.
    const std::string_view rest = url.substr(place.size());
    return result + (rest.starts_with('#') && has_text(rest, "=") ? public_parameters(rest.substr(1), '#')
                                                                  : std::string(rest));
}

/// Taking one secret out can bring another to light. No real URL has many, so one that does is left out
/// whole.
std::string public_url(std::string_view text, bool is_ssh) {
    constexpr int most_passes = 8;
    std::string url(text);
    for (int pass = 0; pass < most_passes; ++pass) {
        std::string cleaner = with_fewer_secrets(url, is_ssh);
        if (cleaner == url) return url;
        url = std::move(cleaner);
    }
    return {};
}

/// A proxy or a channel may be written with no scheme: ann:secret@proxy:3128, conda.example/t/TOKEN/lab.
bool is_url_without_scheme(const std::string& word) {
    const std::string_view head = before(word, "/");
    const std::string_view login = before(head, "@");
    if (has_text(head, "@")) return has_text(login, ":") && !has_text(login, "::") && !login.ends_with(':');
    return word.starts_with("t/") ||
           (glob_matches("[a-z]*.[a-z]*", std::string(head)) && has_text(word, "/t/"));
}

std::string public_word(std::string_view word) {
    std::string result;
    // Oracle's login is NAME/PASSWORD@.
    if (const std::string_view login = before(after(word, "jdbc:oracle:"), "@");
        has_text(login, "/") && has_text(word, "@"))
        return std::string(before(word, "jdbc:oracle:"))
            .append("jdbc:oracle:")
            .append(before(login, ":"))
            .append(":")
            .append(word.substr(word.rfind('@')));
    if (!has_text(word, scheme_mark)) {
        const std::size_t start = word.substr(0, word.find_first_of(":/")).rfind('=') + 1;
        const std::string url(word.substr(start));
        if (!is_url_without_scheme(url)) return std::string(word);
        result = word.substr(0, start);
        if (!url.starts_with("t/")) return result + public_url(url, false);
        return result.append(trim(public_url("/" + url, false), "/"));
    }
    while (has_text(word, scheme_mark)) {
        result.append(before(word, scheme_mark));
        const bool is_ssh = result.ends_with("ssh");
        const bool is_file = result.ends_with("file");
        word = after(word, scheme_mark);
        // In a list on one line, another URL may follow a comma.
        const std::string_view url = before(word, scheme_mark);
        result.append(scheme_mark).append(is_file ? std::string(url) : public_url(url, is_ssh));
        word.remove_prefix(url.size());
    }
    return result;
}

}  // namespace

std::string without_url_secrets(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find_first_of(" \t\r\n\""), text.size());
        result.append(public_word(text.substr(0, end))).append(text.substr(end, 1));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return result;
}

}  // namespace whygpu::envfile
