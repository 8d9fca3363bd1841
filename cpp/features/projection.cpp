#include "features/projection.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace spamsvm::features {

void ViewSums::clear(View view) {
    const auto v = static_cast<std::size_t>(view);
    squares[v] = products[v] = unseen[v] = 0;
}

double ViewSums::product() const {
    const Normaliser normaliser(squares, unseen);
    return std::inner_product(products.begin(), products.end(), normaliser.factors.begin(), 0.0);
}

Hyperplane::Hyperplane(const Vocabulary& its_vocabulary, Span<float> its_scales,
                       Span<float> its_weights)
    : vocabulary(its_vocabulary), scales(its_scales), weights(its_weights) {
    if (scales.size() <= vocabulary.size() || weights.size() <= vocabulary.size()) {
        throw std::invalid_argument("each column needs a scale and a weight");
    }
}

void Hyperplane::add(Span<Id> ids, ViewSums& sums) const {
    // All columns are found first, so that the loads from memory overlap.
    constexpr std::size_t lookahead = 24;
    std::vector<std::int32_t> columns(ids.size() + lookahead);
    vocabulary.find_columns(ids, columns.data());
    for (std::size_t k = 0; k < ids.size();) {
        const View view = view_of(ids[k]);
        double squares = 0, products = 0;
        std::uint32_t unseen = 0;
        for (; k < ids.size() && view_of(ids[k]) == view; ++k) {
            const std::int32_t ahead = std::max(columns[k + lookahead], 0);
            __builtin_prefetch(scales.data() + ahead);
            __builtin_prefetch(weights.data() + ahead);
            // Which ids are known cannot be predicted, so there is no branch on it.
            const bool is_known = columns[k] != Vocabulary::absent;
            const auto column = static_cast<std::size_t>(columns[k] + !is_known);
            const float scale = scales[column] * static_cast<float>(is_known);
            squares += scale * scale;
            products += scale * weights[column];
            unseen += !is_known;
        }
        const auto v = static_cast<std::size_t>(view);
        sums.squares[v] += squares;
        sums.products[v] += products;
        sums.unseen[v] += unseen;
    }
}

double project(Span<Id> ids, const Vocabulary& vocabulary, Span<float> scales,
               Span<float> weights) {
    ViewSums sums;
    Hyperplane(vocabulary, scales, weights).add(ids, sums);
    return sums.product();
}

}  // namespace spamsvm::features
