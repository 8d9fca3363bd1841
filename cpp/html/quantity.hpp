// Numbers with units, as CSS writes them.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "text/ascii.hpp"

namespace spamsvm::html {

struct Quantity {
    float number;
    std::string_view unit;
};

inline std::optional<Quantity> parse_quantity(std::string_view value) {
    constexpr float largest = 1e9f;
    const bool negative = text::starts_with(value, "-");
    std::size_t at = negative || text::starts_with(value, "+");
    float number = 0, place = 1;
    bool has_digits = false, in_fraction = false;
    for (; at < value.size() && (text::is_digit(value[at]) || value[at] == '.'); ++at) {
        if (value[at] == '.') {
            in_fraction = true;
            continue;
        }
        const auto digit = static_cast<float>(value[at] - '0');
        number =
            in_fraction ? number + digit * (place /= 10) : std::min(number * 10 + digit, largest);
        has_digits = true;
    }
    if (!has_digits) return std::nullopt;
    return Quantity{negative ? -number : number, value.substr(at)};
}

// A length in pixels, or as a multiple of the parent's font size.
struct Length {
    float size;
    bool relative = false;
};

constexpr float default_font_pixels = 16;

inline std::optional<Length> parse_length(std::string_view value) {
    const std::optional<Quantity> quantity = parse_quantity(value);
    if (!quantity) return std::nullopt;
    const auto [number, unit] = *quantity;
    if (unit == "%") return Length{number / 100, true};
    if (unit == "em") return Length{number, true};
    if (unit.empty() || unit == "px") return Length{number};
    return Length{number * (unit == "pt" ? 4.0f / 3 : default_font_pixels)};
}

}  // namespace spamsvm::html
