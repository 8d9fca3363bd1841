#include "features/projection.hpp"

#include <numeric>
#include <stdexcept>

#include "features/normalising.hpp"

namespace spamsvm::features {

double project(Span<Id> ids, const Vocabulary& vocabulary, Span<float> scales,
               Span<float> weights) {
    if (scales.size() <= vocabulary.size() || weights.size() <= vocabulary.size()) {
        throw std::invalid_argument("each column needs a scale and a weight");
    }
    constexpr std::size_t lookahead = 48;
    // All columns are found first, so that the loads from memory overlap.
    std::vector<std::int32_t> columns(ids.size());
    for (std::size_t k = 0; k < ids.size(); ++k) {
        vocabulary.prefetch(ids[std::min(k + lookahead, ids.size() - 1)]);
        columns[k] = vocabulary.column(ids[k]);
        __builtin_prefetch(scales.data() + std::max(columns[k], 0));
        __builtin_prefetch(weights.data() + std::max(columns[k], 0));
    }
    PerView<double> squares{}, products{};
    PerView<std::uint32_t> unseen{};
    for (std::size_t k = 0; k < ids.size();) {
        const View view = view_of(ids[k]);
        double run_squares = 0, run_products = 0;
        for (; k < ids.size() && view_of(ids[k]) == view; ++k) {
            if (columns[k] == Vocabulary::absent) {
                ++unseen[static_cast<std::size_t>(view)];
                continue;
            }
            const auto column = static_cast<std::size_t>(columns[k]);
            run_squares += scales[column] * scales[column];
            run_products += scales[column] * weights[column];
        }
        squares[static_cast<std::size_t>(view)] += run_squares;
        products[static_cast<std::size_t>(view)] += run_products;
    }
    const Normaliser normaliser(squares, unseen);
    return std::inner_product(products.begin(), products.end(), normaliser.factors.begin(), 0.0);
}

}  // namespace spamsvm::features
