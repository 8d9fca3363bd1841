#include "features/projection.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace spamsvm::features {

namespace {

constexpr float known_or_not[] = {0, 1};  // quicker than a conversion

// Only for a prefetch, which no address can harm.
const void* address_of(Span<float> values, std::int32_t column) {
    const auto offset = static_cast<std::uintptr_t>(column) * sizeof(float);
    return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(values.data()) + offset);
}

}  // namespace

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
    thread_local std::vector<std::int32_t> room;
    room.resize(std::max(room.size(), ids.size() + lookahead));
    const std::int32_t* const columns = room.data();
    vocabulary.find_columns(ids, room.data());
    for (std::size_t k = 0; k < ids.size();) {
        const View view = view_of(ids[k]);
        double squares = 0, products = 0;
        std::uint32_t unseen = 0;
        for (; k < ids.size() && view_of(ids[k]) == view; ++k) {
            __builtin_prefetch(address_of(scales, columns[k + lookahead]));
            __builtin_prefetch(address_of(weights, columns[k + lookahead]));
            // Which ids are known cannot be predicted, so there is no branch on it.
            const bool is_known = columns[k] != Vocabulary::absent;
            const auto column = static_cast<std::size_t>(columns[k] + !is_known);
            const float scale = scales[column] * known_or_not[is_known];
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
