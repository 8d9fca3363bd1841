// What Unicode's data says of a character outside ASCII.
#pragma once

#include <cstdint>
#include <string_view>

namespace spamsvm::text {

enum class Kind : std::uint8_t {
    invisible,
    accent,
    space,
    symbol,
    unspaced,  // a letter of a script that puts no spaces between words
    latin,
    cyrillic,
    greek,
    letter,  // of any other script
};

struct Character {
    Kind kind;
    char latin_twin;           // the ASCII letter that looks the same, or 0
    std::u32string_view fold;  // without case, style and accents; empty if that changes nothing
};

Character look_up(char32_t c);
Kind kind_of(char32_t c);

// The folded letter of `script` that looks like an ASCII letter, or 0.
char32_t twin_in(Kind script, char32_t ascii);

}  // namespace spamsvm::text
