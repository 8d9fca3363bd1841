#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace spamsvm::html {

struct Colour {
    // An unknown colour, such as a picture, is taken to show whatever lies on it.
    enum Type : std::uint8_t { solid, transparent, unknown } type = unknown;
    std::uint8_t red = 0, green = 0, blue = 0;
};

constexpr Colour black{Colour::solid, 0, 0, 0};
constexpr Colour white{Colour::solid, 255, 255, 255};

// Takes lower case. Empty for a value that leaves the colour as it was.
std::optional<Colour> parse_colour(std::string_view value);

bool is_legible(Colour ink, Colour background);

}  // namespace spamsvm::html
