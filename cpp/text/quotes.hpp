// Tells the earlier messages that a reply quotes from what its sender wrote.
#pragma once

#include <string_view>
#include <vector>

namespace spamsvm::text {

struct Range {
    std::size_t start, end;
};

// Finds the lines that begin with `>`, the line that introduces them, and all that follows a
// heading such as "-----Original Message-----". `marked` holds what markup has shown to be quoted.
// Both it and the result are in order, with no overlap.
std::vector<Range> quoted_ranges(std::string_view text, const std::vector<Range>& marked,
                                 std::string_view subject);

constexpr std::size_t lines_out_of_sight = 50;

// Whether there is no more to see in it than a dot.
bool is_blank(std::string_view utf8);

// Returns where text goes on after so many blank lines that nobody scrolls there, or npos.
std::size_t start_of_filler(std::string_view plain_text);

}  // namespace spamsvm::text
