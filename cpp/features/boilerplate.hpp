// Text that a site or a list puts above or below all mail, known by its phrases.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "span.hpp"

namespace spamsvm::features {

using Phrase = std::uint32_t;  // a hash of a few words in a row; models store these

// Returns the phrases near either end of folded text.
std::vector<Phrase> outer_phrases(std::u32string_view text);

// Takes the `known` phrases, which are sorted, out of both ends.
void remove_boilerplate(std::u32string& text, Span<Phrase> known);

}  // namespace spamsvm::features
