#include "elf/constants.hpp"

#include <algorithm>
#include <cstring>

#include "util/lists.hpp"

namespace whygpu::elf {

std::vector<std::uint32_t> returned_constants(const Image& image, const Elf64_Sym& function) {
    constexpr char move_to_eax = '\xB8';
    constexpr std::uint64_t max_function_size = 4096;
    constexpr std::uint32_t max_constant = 1'000'000;

    std::vector<std::uint32_t> constants;
    if (image.machine() != EM_X86_64) return constants;
    const Bytes code =
        image.at_address(function.st_value).slice(0, std::min(function.st_size, max_function_size));
    for (std::uint64_t at = 0; at < code.size(); ++at) {
        if (code.view()[at] != move_to_eax) continue;
        const auto operand = code.read<std::uint32_t>(at + 1);
        if (operand && *operand < max_constant) add_once(constants, *operand);
    }
    return constants;
}

Strings strings_containing(Bytes data, std::string_view needle) {
    constexpr std::size_t max_count = 16;
    constexpr std::size_t max_reach = 120;

    Strings found;
    std::string_view rest = data.view();
    while (!needle.empty() && !rest.empty() && found.size() < max_count) {
        // memmem skips ahead, where string_view::find stops at every copy of the first letter.
        const void* hit = ::memmem(rest.data(), rest.size(), needle.data(), needle.size());
        if (hit == nullptr) break;
        const auto at = static_cast<std::size_t>(static_cast<const char*>(hit) - rest.data());
        const std::string_view lead = rest.substr(at - std::min(at, max_reach), std::min(at, max_reach));
        const std::string_view tail = rest.substr(at, needle.size() + max_reach);
        constexpr std::string_view ends("\0\n", 2);
        add_once(found, std::string(lead.substr(lead.find_last_of(ends) + 1))
                            .append(tail.substr(0, tail.find_first_of(ends))));
        rest.remove_prefix(at + needle.size());
    }
    return found;
}

}  // namespace whygpu::elf
