#include "features/boilerplate.hpp"

#include <algorithm>
#include <array>

#include "features/tokens.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr std::size_t words_in_a_phrase = 6;
constexpr std::size_t reach = 1000;  // characters from either end
constexpr std::uint64_t seed = 0xCBF29CE484222325;

// Calls `use` with each phrase, its start and its end. Punctuation plays no part, since plain text
// and HTML differ in it.
template <class Use>
void for_each_outer_phrase(Text text, const Use& use) {
    const auto read = [&](Text some) {
        std::array<std::uint64_t, words_in_a_phrase> hashes{};
        std::array<std::size_t, words_in_a_phrase> starts{};
        std::size_t count = 0;
        for_each_word(some, [&](Text word) {
            if (is_symbol(word)) return;
            const auto start = static_cast<std::size_t>(word.data() - text.data());
            hashes[count % words_in_a_phrase] = hash(word, seed);
            starts[count++ % words_in_a_phrase] = start;
            if (count < words_in_a_phrase) return;
            std::uint64_t mixed = 0;
            for (std::size_t k = 0; k < words_in_a_phrase; ++k) {
                mixed = (mixed ^ hashes[(count + k) % words_in_a_phrase]) * 0x9E3779B97F4A7C15;
            }
            use(static_cast<Phrase>(mixed >> 32), starts[count % words_in_a_phrase],
                start + word.size());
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
    std::u32string kept;
    std::size_t position = 0;
    const auto is_text = [](char32_t c) { return c == ' ' || in_word(c) || is_unspaced(c); };
    for_each_outer_phrase(text, [&](Phrase phrase, std::size_t start, std::size_t end) {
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
