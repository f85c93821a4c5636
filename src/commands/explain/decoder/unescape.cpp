#include "commands/explain/decoder/unescape.hpp"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "base/util/encoding.hpp"
#include "base/util/text.hpp"
#include "base/util/unicode.hpp"

namespace whygpu::decoder {
namespace {

constexpr std::size_t stride = 32;
constexpr std::size_t colour_lookahead = 3;
constexpr std::size_t longest_escape = 40;

bool is_ascii(char c) {
    return static_cast<unsigned char>(c) < 0x80;
}

/// Branch-free, so that the compiler can vectorise it.
bool is_all_plain(const char* text) {
    const auto is = [](bool fact) { return static_cast<std::uint8_t>(fact); };
    std::uint8_t found = 0;
    for (std::size_t i = 0; i < stride; ++i) {
        const auto c = static_cast<signed char>(text[i]);
        const auto ends_colour = [&](std::size_t at) {
            return is(text[i + at] == 'm') | is(text[i + at] == ';');
        };
        found |= static_cast<std::uint8_t>((is(c < ' ') & is(c != '\n')) | is(c == '\\') | is(c == '&') |
                                           (is(c == '[') & (ends_colour(2) | ends_colour(3))));
    }
    return found == 0;
}

/// The length of a sequence such as "[1;31m". Pasting often drops the escape character, and then only colour
/// codes can be recognised safely.
std::size_t control_sequence(std::string_view text, bool follows_escape) {
    if (!text.starts_with('[')) return 0;
    const std::size_t last = text.substr(0, longest_escape).find_first_not_of("0123456789;?", 1);
    if (last == std::string_view::npos) return 0;
    if (follows_escape) return is_alnum(text[last]) ? last + 1 : 0;
    const bool is_duration = text.substr(last).starts_with("ms]") || text.substr(last).starts_with("min]");
    return text[last] == 'm' && last > 1 && !is_duration ? last + 1 : 0;
}

/// The ASCII equivalent of a character, or zero if it should be dropped.
std::optional<char> ascii_for(char32_t c) {
    constexpr char32_t full_width = 0xFEE0;
    if (c == 0x2018 || c == 0x2019 || c == 0xB4) return '\'';
    if (c == 0x201C || c == 0x201D || c == 0xAB || c == 0xBB) return '"';
    if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212) return '-';
    if (c == 0x3002 || c == 0x2026) return '.';
    if (c > full_width + ' ' && c <= full_width + '~') return static_cast<char>(c - full_width);
    if (c == 0xAD || (c >= 0x200B && c <= 0x200F) || c == 0x241B || c == 0xFEFF || c == 0xFFFD) return '\0';
    const bool is_symbol = (c >= 0x2000 && c <= 0x2BFF) || (c >= 0x3000 && c <= 0x301F);
    if (c == 0xA0 || is_symbol) return ' ';
    return std::nullopt;
}

void append_character(std::string& plain, char32_t c) {
    const auto ascii = ascii_for(c);
    if (!ascii) append_utf8(plain, c);
    if (ascii && *ascii != 0) plain += *ascii;
}

/// After a backslash, these begin with what looks like an escape.
bool starts_known_name(std::string_view text) {
    static constexpr auto names = std::to_array<std::string_view>(
        {"nvrtc", "nvcc", "nvcuda", "nvidia", "nvinfer", "nvml", "torch", "tensorflow"});
    return std::ranges::any_of(names, [&](std::string_view name) { return text.starts_with(name); });
}

/// Each `take` handles what the text starts with, and returns how much that was.
class Unescaper {
public:
    explicit Unescaper(std::string& plain) : plain_(plain) {}

    void rewrite(std::string_view text) {
        const auto is_special = [](char c) {
            return static_cast<signed char>(c) < ' ' || c == '\\' || c == '&' || c == '[';
        };
        while (!text.empty()) {
            std::size_t size = 0;
            while (size + stride + colour_lookahead <= text.size() && is_all_plain(&text[size]))
                size += stride;
            while (size < text.size() && !is_special(text[size])) ++size;
            plain_ += text.substr(0, size);
            text.remove_prefix(size);
            if (!text.empty()) text.remove_prefix(take(text));
        }
    }

private:
    std::size_t take(std::string_view text) {
        const char c = text.front();
        if (!is_ascii(c)) return take_non_ascii(text);
        if (c == '\\') return take_backslash(text);
        if (c == '&') return take_entity(text);
        if (c == '\x1B') return 1 + control_sequence(text.substr(1), true);
        if (const std::size_t colour = control_sequence(text, false)) {
            drop_spelled_escape();
            return colour;
        }
        if (c >= ' ' || c == '\n' || c == '\r' || c == '\t') plain_ += c;
        return 1;
    }

    /// Python and Windows may write to one log in different encodings, so each word is decoded by itself.
    std::size_t take_non_ascii(std::string_view text) {
        const std::string_view run(text.begin(), std::ranges::find_if(text, is_ascii));
        if (utf8::is_valid(run)) {
            for (const char* it = run.begin(); it != run.end();)
                append_character(plain_, utf8::unchecked::next(it));
            return run.size();
        }
        // The second byte of a GBK character may be ASCII, from @ upwards.
        const std::string_view word(text.begin(),
                                    std::ranges::find_if(text, [](unsigned char c) { return c < '@'; }));
        const DecodedText decoded = decode_code_page(word);
        // A long run that is not Chinese is damaged UTF-8, as `tail -c` leaves it, and the rest is legible.
        if (run.size() > 3 && decoded.guessed_encoding != "GB18030") {
            plain_ += word;
        } else {
            rewrite(decoded.text);
        }
        return word.size();
    }

    std::size_t take_backslash(std::string_view text) {
        const char next = text.size() > 1 ? text[1] : ' ';
        if (next == '\\' || next == '"' || next == '\'' || next == '/') return put(next, 2);
        if (!is_in_windows_path() && !starts_known_name(text.substr(1))) {
            if (next == 'n' || next == 'r') return put('\r', 2);
            if (next == 't') return put(' ', 2);
            if (next == '_') return put(next, 2);
        }
        if (const std::size_t length = take_numbered(text)) return length;
        last_separator_ = plain_.size();
        return put('\\', 1);
    }

    std::size_t take_numbered(std::string_view text) {
        for (const std::string_view escape : {"\\u001b", "\\u001B", "\\x1b", "\\033", "\\e["}) {
            const std::size_t length = escape.size() - (escape.ends_with('[') ? 1 : 0);
            if (text.starts_with(escape)) return length + control_sequence(text.substr(length), true);
        }
        constexpr std::size_t length = 6;
        if (text.size() < length || text[1] != 'u') return 0;
        const auto code = parse_number<std::uint16_t>(text.substr(2, 4), 16);
        if (!code) return 0;
        const bool is_half_of_emoji = *code >= 0xD800 && *code <= 0xDFFF;
        append_character(plain_, *code < ' ' || is_half_of_emoji ? U' ' : *code);
        return length;
    }

    std::size_t take_entity(std::string_view text) {
        static constexpr auto entities = std::to_array<std::pair<std::string_view, char>>({{"&quot;", '"'},
                                                                                           {"&#34;", '"'},
                                                                                           {"&apos;", '\''},
                                                                                           {"&#39;", '\''},
                                                                                           {"&#039;", '\''},
                                                                                           {"&#x27;", '\''},
                                                                                           {"&lt;", '<'},
                                                                                           {"&gt;", '>'},
                                                                                           {"&amp;", '&'},
                                                                                           {"&nbsp;", ' '}});
        for (const auto& [entity, c] : entities) {
            if (text.starts_with(entity)) return put(c, entity.size());
        }
        return put('&', 1);
    }

    /// In C:\new\torch\lib\nvrtc.dll nothing is an escape.
    bool is_in_windows_path() const {
        constexpr std::size_t longest_name = 60;
        const std::size_t size = plain_.size();
        const bool follows_drive = size >= 2 && plain_.back() == ':' && is_alnum(plain_[size - 2]) &&
                                   !is_digit(plain_[size - 2]) && (size == 2 || !is_alnum(plain_[size - 3]));
        return follows_drive || (last_separator_ < size && size - last_separator_ < longest_name &&
                                 plain_.find_first_of("\r\n\"'", last_separator_) == std::string::npos);
    }

    /// less and rsyslog spell out the escape character in these ways.
    void drop_spelled_escape() {
        for (const std::string_view spelling : {"^[", "#033", "ESC"}) {
            if (plain_.ends_with(spelling)) plain_.erase(plain_.size() - spelling.size());
        }
    }

    std::size_t put(char c, std::size_t taken) {
        plain_ += c;
        return taken;
    }

    std::string& plain_;
    std::size_t last_separator_ = std::string::npos;
};

}  // namespace

void append_plain(std::string& plain, std::string_view text) {
    Unescaper(plain).rewrite(text);
}

}  // namespace whygpu::decoder
