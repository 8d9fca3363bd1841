#include "features/passage.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "features/tokens.hpp"
#include "svm/core/simd.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr std::size_t window = 60, stride = 10;  // in words and symbols
constexpr std::size_t remembered_words = 1024;

// A text's words, laid out so that four can be added at once.
struct Weighed {
    explicit Weighed(std::size_t size) : squares(size), products(size), repeats_after(size) {}

    std::vector<float> squares, products;
    std::vector<std::int32_t> repeats_after;  // the place of the last occurrence, counted from 1
};

Weighed weighed(Span<Id> ids, const Hyperplane& hyperplane) {
    std::vector<std::int32_t> columns(ids.size());
    hyperplane.vocabulary.find_columns(ids, columns.data());
    Weighed found(ids.size());
    // Only a repeat within a window matters, so a small table that forgets will do.
    std::array<std::pair<Id, std::int32_t>, remembered_words> latest{};
    for (std::uint32_t k = 0; k < ids.size(); ++k) {
        const bool is_known = columns[k] != Vocabulary::absent;
        const auto column = static_cast<std::size_t>(columns[k] + !is_known);
        const float scales[] = {unseen_scale,
                                hyperplane.scales[column]};  // no branch to mispredict
        const float weights[] = {0, hyperplane.weights[column]};
        auto& [id, place] = latest[ids[k] % remembered_words];
        found.squares[k] = scales[is_known] * scales[is_known];
        found.products[k] = scales[is_known] * weights[is_known];
        found.repeats_after[k] = place * (id == ids[k]);
        id = ids[k], place = static_cast<std::int32_t>(k + 1);
    }
    return found;
}

// The product of the weights with a window's words, as a row of length 1.
float lean_of(const Weighed& text, std::size_t start) {
    using svm::FourFloats, svm::load;
    using FourPlaces = std::int32_t __attribute__((vector_size(16)));
    static_assert(window % 4 == 0);
    FourFloats squares{}, products{};
    for (std::size_t k = start; k < start + window; k += 4) {
        const auto is_new =
            load<FourPlaces>(&text.repeats_after[k]) <= static_cast<std::int32_t>(start);
        squares += is_new ? load<FourFloats>(&text.squares[k]) : FourFloats{};
        products += is_new ? load<FourFloats>(&text.products[k]) : FourFloats{};
    }
    const auto sum = [](FourFloats four) { return four[0] + four[1] + four[2] + four[3]; };
    return sum(products) / std::sqrt(sum(squares));
}

}  // namespace

PassageFinder::PassageFinder(const Prose& prose, const Hyperplane& hyperplane,
                             const ViewSums& whole, FeatureSet& scratch)
    : prose_(prose), hyperplane_(hyperplane), header_(whole), scratch_(scratch) {
    for (const View view : {View::words, View::text_grams, View::structure}) header_.clear(view);
}

std::optional<Passage> PassageFinder::worst_window() {
    const Text text = prose_.text;
    const auto& [ids, starts] = prose_.words;
    if (ids.size() <= window + stride) return std::nullopt;
    const Weighed found = weighed(ids, hyperplane_);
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
