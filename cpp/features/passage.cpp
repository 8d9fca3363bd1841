#include "features/passage.hpp"

#include <array>
#include <cmath>

#include "features/tokens.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr std::size_t window = 60, stride = 10;  // in words and symbols
constexpr std::size_t remembered_words = 1024;

struct Word {
    float square, product;
    std::uint32_t repeats_after;  // the place of its last occurrence, counted from 1
};

std::vector<Word> weighed(Span<Id> ids, const Hyperplane& hyperplane) {
    std::vector<std::int32_t> columns(ids.size());
    hyperplane.vocabulary.find_columns(ids, columns.data());
    std::vector<Word> found(ids.size());
    // Only a repeat within a window matters, so a small table that forgets will do.
    std::array<std::uint32_t, remembered_words> last_places{};
    for (std::uint32_t k = 0; k < ids.size(); ++k) {
        const bool is_known = columns[k] != Vocabulary::absent;
        const auto column = static_cast<std::size_t>(columns[k] + !is_known);
        const float scale = is_known ? hyperplane.scales[column] : unseen_scale;
        std::uint32_t& last = last_places[ids[k] % remembered_words];
        const bool is_repeat = last > 0 && ids[last - 1] == ids[k];
        found[k] = {scale * scale, is_known ? scale * hyperplane.weights[column] : 0,
                    is_repeat ? last : 0};
        last = k + 1;
    }
    return found;
}

// The product of the weights with a window's words, as a row of length 1.
float lean_of(const std::vector<Word>& text, std::size_t start) {
    float squares = 0, products = 0;
    for (std::size_t k = start; k < start + window; ++k) {
        const auto is_new = static_cast<float>(text[k].repeats_after <= start);
        squares += is_new * text[k].square;
        products += is_new * text[k].product;
    }
    return products / std::sqrt(squares);
}

}  // namespace

PassageFinder::PassageFinder(const Prose& prose, const Hyperplane& hyperplane,
                             const ViewSums& whole, FeatureSet& scratch)
    : prose_(prose), hyperplane_(hyperplane), header_(whole), scratch_(scratch) {
    for (const View view : {View::words, View::text_grams, View::structure}) header_.clear(view);
}

std::optional<Passage> PassageFinder::worst_window() {
    const Text text = prose_.text;
    std::vector<Id> ids;
    std::vector<std::uint32_t> starts;
    ids.reserve(text.size() / 4);
    starts.reserve(text.size() / 4);
    for_hashed_words(text, words, [&](Span<HashedWord> some) {
        for (const HashedWord& word : some) {
            ids.push_back(words.id(word.hash));
            starts.push_back(word.start);
        }
    });
    if (ids.size() <= window + stride) return std::nullopt;
    const std::vector<Word> found = weighed(ids, hyperplane_);
    std::size_t worst = ids.size() - window;
    float highest = lean_of(found, worst);
    for (std::size_t start = 0; start + window < ids.size(); start += stride) {
        if (const float lean = lean_of(found, start); lean > highest) highest = lean, worst = start;
    }
    const std::size_t end = worst + window < ids.size() ? starts[worst + window] : text.size();
    return scored(text.substr(starts[worst], end - starts[worst]));
}

std::optional<Passage> PassageFinder::worst_layer() {
    std::optional<Passage> worst;
    for (const auto& [start, end] : prose_.layers) {
        const Passage passage = scored(Text(prose_.text).substr(start, end - start));
        if (!worst || passage.product > worst->product) worst = passage;
    }
    return worst;
}

Passage PassageFinder::scored(Text text) {
    scratch_.start(nullptr);
    add_bare_text(scratch_, prose_.subject, text);
    ViewSums sums = header_;
    hyperplane_.add(scratch_.ids(), sums);
    return {text, sums.product()};
}

}  // namespace spamsvm::features
