// The ways of cutting folded text into tokens.
#pragma once

#include <array>
#include <string_view>
#include <vector>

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

constexpr std::size_t words_at_a_time = 256;

struct HashedWord {
    std::uint64_t hash;
    std::uint32_t start, size;
};

// Finds the words of `for_each_word` from `at` on, and moves `at` past them. It needs
// room for `words_at_a_time`, and returns how many it found. Ends of words cannot be predicted, so
// this has no branch on them, which makes it three times as fast.
std::size_t hash_words(std::u32string_view text, std::size_t& at, std::uint64_t seed,
                       HashedWord* room);

// Calls `use` with the hashed words, some at a time.
template <class Use>
void for_hashed_words(std::u32string_view text, std::uint64_t seed, const Use& use) {
    std::array<HashedWord, words_at_a_time> room;
    for (std::size_t at = 0; at < text.size();)
        use(Span<HashedWord>(room.data(), hash_words(text, at, seed, room.data())));
}

struct WordCount {
    std::size_t all = 0;          // with repeats, and without punctuation
    bool may_be_spelled = false;  // several letters in a row stand alone
};

// Every word of a text, in order.
struct WordList {
    std::vector<Id> ids;
    std::vector<std::uint32_t> starts;

    // `offset` is where the text of `words` begins in the whole.
    void append(Span<HashedWord> words, const Family& family, std::size_t offset);
    void reserve(std::size_t size) { ids.reserve(size), starts.reserve(size); }
    void shrink_to(std::size_t size) { ids.resize(size), starts.resize(size); }
};

// The words are also appended to `list`, if there is one.
WordCount add_words(FeatureSet& features, const Family& family, std::u32string_view text,
                    WordList* list = nullptr, std::size_t offset = 0);

// Adds each run of four characters until `budget` new ones are found, and returns what is left
// of it. Repeats cost nothing, so repeated padding pushes no text out of reach.
std::size_t add_grams(FeatureSet& features, const Family& family, std::u32string_view text,
                      std::size_t budget);

// A name and its parent domains, or an IPv4 address and its networks.
void add_host(FeatureSet& features, const Family& family, std::u32string_view host);

bool is_ipv4_address(std::u32string_view host);

}  // namespace spamsvm::features
