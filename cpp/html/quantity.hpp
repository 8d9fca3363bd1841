// Numbers with units, as CSS writes them, and the arithmetic of calc(), min(), max() and clamp().
#pragma once

#include <optional>
#include <string_view>

namespace spamsvm::html {

constexpr float default_font_pixels = 16;
constexpr float window_width = 1024, window_height = 768;  // in pixels

struct Quantity {
    float number;
    std::string_view unit;  // all that follows the number
};

std::optional<Quantity> parse_quantity(std::string_view value);

// So many pixels, plus a multiple of a font's size.
struct Length {
    float pixels = 0;
    float ems = 0;

    float in_pixels(float font_pixels = default_font_pixels) const {
        return pixels + ems * font_pixels;
    }
};

// Reads a number or a calculation. `whole` is what 100% stands for, and a bare number is pixels.
std::optional<Length> parse_length(std::string_view value, Length whole);

}  // namespace spamsvm::html
