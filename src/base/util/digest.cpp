#include "base/util/digest.hpp"

#include <sha2.h>

#include <array>
#include <cstdint>

namespace whygpu {

std::string sha256_of(std::string_view bytes) {
    std::array<char, SHA256_DIGEST_STRING_LENGTH> digest{};
    return ::SHA256Data(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), digest.data());
}

std::string hex_of_base64(std::string_view text) {
    constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    constexpr std::string_view digits = "0123456789abcdef";
    std::string hex;
    for (std::size_t i = 0; i < text.size(); i += 2) {
        const std::size_t bits =
            (alphabet.find(text[i]) << 6U) | (i + 1 < text.size() ? alphabet.find(text[i + 1]) : 0);
        for (const unsigned shift : {8U, 4U, 0U}) hex += digits[(bits >> shift) & 0xFU];
    }
    return hex.substr(0, text.size() * 3 / 2);
}

}  // namespace whygpu
