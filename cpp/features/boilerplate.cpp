#include "features/boilerplate.hpp"

#include <algorithm>
#include <array>
#include <bitset>

#include "features/tokens.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr std::size_t words_in_a_phrase = 6;
constexpr std::size_t remembered = 8;  // words; a power of two is quick to divide by
constexpr std::size_t reach = 1000;    // characters from either end
constexpr std::uint64_t seed = 0xCBF29CE484222325;

// Calls `use` with each phrase, its start and its end. Punctuation plays no part, since plain text
// and HTML differ in it.
template <class Use>
void for_each_outer_phrase(Text text, const Use& use) {
    const auto read = [&](Text some) {
        std::array<std::uint64_t, remembered> hashes{};
        std::array<std::size_t, remembered> starts{};
        std::size_t count = 0;
        const auto offset = static_cast<std::size_t>(some.data() - text.data());
        for_hashed_words(some, seed, [&](Span<HashedWord> words) {
            for (const HashedWord& word : words) {
                if (is_symbol(some.substr(word.start, word.size))) continue;
                hashes[count % remembered] = word.hash;
                starts[count++ % remembered] = offset + word.start;
                if (count < words_in_a_phrase) continue;
                const std::size_t first = count - words_in_a_phrase;
                std::uint64_t mixed = 0;
                for (std::size_t k = 0; k < words_in_a_phrase; ++k)
                    mixed = (mixed ^ hashes[(first + k) % remembered]) * 0x9E3779B97F4A7C15;
                use(static_cast<Phrase>(mixed >> 32), starts[first % remembered],
                    offset + word.start + word.size);
            }
        });
    };
    if (text.size() <= 2 * reach) return read(text);
    read(text.substr(0, reach));
    read(text.substr(text.size() - reach));
}

// A list's footer links to each message by its id, so only the start of that link is a known
// phrase.
std::size_t end_of_link(Text text, std::size_t at) {
    const Text before = text.substr(0, at).substr(at - std::min(at, reach));
    if (before.find(U"://", before.rfind(' ') + 1) == before.npos) return at;
    while (at < text.size() && text[at] > ' ' && text[at] < 0x80) ++at;
    return at;
}

}  // namespace

std::vector<Phrase> outer_phrases(Text text) {
    std::vector<Phrase> found;
    for_each_outer_phrase(
        text, [&](Phrase phrase, std::size_t, std::size_t) { found.push_back(phrase); });
    return found;
}

void remove_boilerplate(std::u32string& text, Span<Phrase> known) {
    if (known.empty()) return;
    std::bitset<4096> may_be_known;  // spares nearly all phrases the search
    for (const Phrase phrase : known) may_be_known.set(phrase % may_be_known.size());
    std::u32string kept;
    std::size_t position = 0;
    const auto is_text = [](char32_t c) { return c == ' ' || in_word(c) || is_unspaced(c); };
    for_each_outer_phrase(text, [&](Phrase phrase, std::size_t start, std::size_t end) {
        if (!may_be_known[phrase % may_be_known.size()]) return;
        if (!std::binary_search(known.begin(), known.end(), phrase)) return;
        while (start > position && !is_text(text[start - 1])) --start;
        if (start > position) kept.append(text, position, start - position);
        position = std::max(position, end_of_link(text, end));
        while (position < text.size() && !is_text(text[position])) ++position;
        position += position < text.size() && text[position] == ' ';
    });
    if (position == 0) return;
    kept.append(text, position);
    kept.erase(kept.find_last_not_of(' ') + 1);
    text = std::move(kept);
}

}  // namespace spamsvm::features
