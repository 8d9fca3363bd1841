#include "text/base64.hpp"

#include <array>
#include <cstdint>

namespace spamsvm::text {
namespace {

constexpr std::uint32_t no_digit = 64;
constexpr std::size_t most_runs = 1000;  // identities rest on it, as on all else here

constexpr std::array<std::uint8_t, 256> digits = [] {
    constexpr std::string_view alphabet =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<std::uint8_t, 256> values{};
    for (std::uint8_t& value : values) value = no_digit;
    for (std::uint8_t k = 0; k < no_digit; ++k) values[static_cast<std::size_t>(alphabet[k])] = k;
    return values;
}();

}  // namespace

std::string from_base64(std::string_view encoded) {
    std::string plain(encoded.size() / 4 * 3 + 3, '\0');
    char* out = plain.data();
    const auto digit = [&](std::size_t at) -> std::uint32_t {
        return digits[static_cast<unsigned char>(encoded[at])];
    };
    std::uint32_t held = 0, held_bits = 0;
    for (std::size_t at = 0, runs = 0; at < encoded.size(); ++at) {
        for (; held_bits == 0 && at + 4 < encoded.size(); at += 4) {
            const std::uint32_t a = digit(at), b = digit(at + 1), c = digit(at + 2),
                                d = digit(at + 3);
            if ((a | b | c | d) & no_digit) break;
            *out++ = static_cast<char>(a << 2 | b >> 4);
            *out++ = static_cast<char>(b << 4 | c >> 2);
            *out++ = static_cast<char>(c << 6 | d);
        }
        if (encoded[at] == '=' && runs++ < most_runs) held_bits = 0;
        if (digit(at) == no_digit) continue;
        held = held << 6 | digit(at);
        if ((held_bits += 6) >= 8) *out++ = static_cast<char>(held >> (held_bits -= 8));
    }
    plain.resize(static_cast<std::size_t>(out - plain.data()));
    return plain;
}

}  // namespace spamsvm::text
