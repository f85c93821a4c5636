#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/util/text.hpp"

namespace whygpu {

/// What is known about a text, beyond the text itself.
struct TextKind {
    enum class Numbers {
        after_products,  ///< As in cuda-12.4. Any other number may be a student's, a host's or a date.
        from_start,      ///< The text is a version, or may begin with one.
        everywhere       ///< It lists GPUs or versions.
    };
    Numbers numbers = Numbers::after_products;
    Strings asked_for;       ///< The words of the key or the pattern by which whygpu found the text.
    std::string directory;   ///< The one that a relative path starts from.
    bool is_reason = false;  ///< It says why something failed or is unknown.
};

/// Replaces every word that is not known to be public with an alias, such as `name7`, and can restore it.
class Redactor {
public:
    /// `names` are the login and the host's name. `salt` scrambles UUIDs.
    Redactor(const std::string& home, const Strings& names, std::uint64_t salt);

    std::string redact(std::string_view text, const TextKind& kind = {});
    std::string redact_symbol(const std::string& symbol);
    /// The original of redacted text, or of text that was put together from it.
    std::string restore(std::string_view text) const;

    /// Records a path that whygpu queried. Any component that is not an alias came from whygpu itself or was
    /// kept earlier, so from now on it is kept everywhere.
    void learn_from(std::string_view path);
    /// Starts the aliases afresh if a name was learned after it had been replaced, and returns whether it
    /// was.
    bool restart_if_inconsistent();

private:
    class Scan;
    using Names = std::set<std::string, std::less<>>;

    std::string alias_for(std::string_view original, std::string_view prefix = {});
    std::string scrambled_uuid(std::string_view uuid);

    std::string home_;
    Names own_words_;  ///< Those of the login and the host's name that a pattern such as cuda# would keep.
    std::uint64_t salt_;
    Names learned_;
    Names replaced_;
    std::map<std::string, std::size_t, std::less<>> numbers_;
    std::map<std::string, std::string, std::less<>> originals_;  ///< By alias.
};

/// The runs of letters and digits, in any script.
Strings words_in(std::string_view text);

}  // namespace whygpu
