// The ways of cutting folded text into tokens.
#pragma once

#include <string_view>

#include "features/feature_set.hpp"
#include "text/ascii.hpp"
#include "text/unicode.hpp"

namespace spamsvm::features {

constexpr std::size_t longest_word = 24;

// Takes folded text, which has no capitals.
inline bool in_word(char32_t c) {
    static constexpr auto ascii = text::ascii_set("abcdefghijklmnopqrstuvwxyz0123456789");
    return c < 0x80 ? ascii[c] : text::kind_of(c) >= text::Kind::latin;
}

inline bool is_unspaced(char32_t c) {
    return c >= 0x80 && text::kind_of(c) == text::Kind::unspaced;
}

inline bool is_symbol(std::u32string_view word) {
    return word.size() == 1 && !in_word(word[0]) && !is_unspaced(word[0]);
}

// Words, pairs of characters where a script has no spaces, and symbols that carry meaning.
template <class Use>
void for_each_word(std::u32string_view text, const Use& use) {
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t start = at;
        const char32_t first = text[at++];
        if (in_word(first)) {
            while (at < text.size() && in_word(text[at])) ++at;
            use(text.substr(start, std::min(at - start, longest_word)));
            at += at < text.size() && text[at] == ' ';
        } else if (is_unspaced(first)) {
            use(text.substr(start, at < text.size() && is_unspaced(text[at]) ? 2 : 1));
        } else if (first != ' ') {
            use(text.substr(start, 1));
        }
    }
}

struct WordCount {
    std::size_t all = 0;          // with repeats, and without punctuation
    bool may_be_spelled = false;  // several letters in a row stand alone
};

WordCount add_words(FeatureSet& features, const Family& family, std::u32string_view text);

// Adds each run of four characters until `budget` new ones are found, and returns what is left
// of it. Repeats cost nothing, so repeated padding pushes no text out of reach.
std::size_t add_grams(FeatureSet& features, const Family& family, std::u32string_view text,
                      std::size_t budget);

// A name and its parent domains, or an IPv4 address and its networks.
void add_host(FeatureSet& features, const Family& family, std::u32string_view host);

bool is_ipv4_address(std::u32string_view host);

}  // namespace spamsvm::features
