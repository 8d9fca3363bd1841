// Reduces text to what a reader takes from it.
#pragma once

#include <string>
#include <string_view>

namespace spamsvm::text {

struct Disguises {
    bool invisible_characters = false;  // inside a word
    bool look_alikes = false;           // letters of two scripts in one word
    bool styled_letters = false;
    bool reversed_text = false;
    bool spelled_words = false;  // which spelling.hpp finds
};

// The characters of `utf8` without case, accents, styling or invisible characters, with one space
// for each run of white space, and with look-alike letters put back into their word's script.
std::u32string fold(std::string_view utf8, Disguises& seen);

}  // namespace spamsvm::text
