// Words that are spelled out, as in "c h e a p" or "c.h.e.a.p".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spamsvm::text {

constexpr std::size_t least_spelled_letters = 4;

// Returns the text with such words put together, if it has any.
std::optional<std::string> with_spelled_words_joined(std::string_view utf8);

}  // namespace spamsvm::text
