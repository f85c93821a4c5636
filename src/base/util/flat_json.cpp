#include "base/util/flat_json.hpp"

#include <nlohmann/json.hpp>

#include "base/util/text.hpp"

namespace whygpu {

Result<std::map<std::string, std::string>> strings_in_json(std::string_view text) {
    using Json = nlohmann::ordered_json;
    constexpr int max_depth = 16;
    try {
        const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= max_depth; };
        const Json flat = Json::parse(text, is_shallow).flatten();
        std::map<std::string, std::string> strings;
        for (const auto& [pointer, value] : flat.items()) {
            if (value.is_string()) strings[pointer] = value;
        }
        return strings;
    } catch (const Json::exception& error) {
        // The end of the message quotes the file, which may hold secrets.
        const std::string_view message = before(after(error.what(), "] "), "; last read");
        return failure(std::string(message));
    }
}

}  // namespace whygpu
