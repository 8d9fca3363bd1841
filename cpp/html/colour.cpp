#include "html/colour.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "html/quantity.hpp"
#include "text/ascii.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

constexpr int least_contrast = 32;  // summed over the three channels
constexpr float least_alpha = 0.05f;

constexpr std::pair<std::string_view, std::string_view> names[] = {
    {"white", "fff"},        {"black", "000"},         {"snow", "fffafa"},
    {"ivory", "fffff0"},     {"ghostwhite", "f8f8ff"}, {"whitesmoke", "f5f5f5"},
    {"azure", "f0ffff"},     {"mintcream", "f5fffa"},  {"floralwhite", "fffaf0"},
    {"red", "f00"},          {"lime", "0f0"},          {"blue", "00f"},
    {"yellow", "ff0"},       {"aqua", "0ff"},          {"cyan", "0ff"},
    {"fuchsia", "f0f"},      {"magenta", "f0f"},       {"silver", "c0c0c0"},
    {"gray", "808080"},      {"grey", "808080"},       {"maroon", "800000"},
    {"green", "008000"},     {"navy", "000080"},       {"olive", "808000"},
    {"purple", "800080"},    {"teal", "008080"},       {"orange", "ffa500"},
    {"transparent", "0000"},
};

Colour from_channels(const std::array<float, 4>& channels) {
    const auto byte = [&](std::size_t i) {
        return static_cast<std::uint8_t>(std::clamp(channels[i], 0.0f, 255.0f));
    };
    if (channels[3] < least_alpha) return {Colour::transparent};
    return channels[3] < 1 ? Colour{} : Colour{Colour::solid, byte(0), byte(1), byte(2)};
}

Colour from_hex(std::string_view digits) {
    const std::size_t width = digits.size() <= 4 ? 1 : 2, count = digits.size() / width;
    const bool all_hex =
        std::all_of(digits.begin(), digits.end(), [](char c) { return hex_value(c) >= 0; });
    if (!all_hex || count < 3 || count > 4 || digits.size() % width != 0) return {};
    std::array<float, 4> channels{0, 0, 0, 255};
    for (std::size_t i = 0; i < count; ++i) {
        const int value =
            hex_value(digits[i * width]) * 16 + hex_value(digits[i * width + width - 1]);
        channels[i] = static_cast<float>(value);
    }
    channels[3] /= 255;
    return from_channels(channels);
}

// rgb() and hsl(), with or without alpha. Of hsl(), only the greys are known.
Colour from_function(std::string_view value) {
    std::array<float, 4> channels{0, 0, 0, 1};
    std::size_t count = 0;
    const auto in_argument = [](char c) { return is_digit(c) || c == '.' || c == '%'; };
    for_each_run(value, in_argument, [&](std::string_view argument) {
        const std::optional<Quantity> given = parse_quantity(argument);
        if (!given || count == channels.size()) return;
        const float whole = count == 3 ? 1 : 255;
        channels[count++] = given->unit == "%" ? given->number * whole / 100 : given->number;
    });
    if (count < 3) return {};
    if (starts_with(value, "hsl") && channels[3] >= least_alpha) {
        if (channels[1] > 0 && channels[2] > 0 && channels[2] < 255) return {};
        channels[0] = channels[1] = channels[2];
    }
    return from_channels(channels);
}

}  // namespace

std::optional<Colour> parse_colour(std::string_view value) {
    if (value.empty() || value == "inherit" || value == "none") return std::nullopt;
    if (value[0] == '#') return from_hex(value.substr(1));
    if (contains(value, "var(") || contains(value, "calc(")) return Colour{};
    if (starts_with(value, "rgb") || starts_with(value, "hsl")) return from_function(value);
    for (const auto& [name, digits] : names) {
        if (value == name) return from_hex(digits);
    }
    return value.size() == 6 ? from_hex(value) : Colour{};
}

bool is_legible(Colour ink, Colour background) {
    if (background.type == Colour::unknown || ink.type == Colour::unknown) return true;
    const int contrast = std::abs(ink.red - background.red) +
                         std::abs(ink.green - background.green) +
                         std::abs(ink.blue - background.blue);
    return ink.type == Colour::solid && contrast >= least_contrast;
}

}  // namespace spamsvm::html
