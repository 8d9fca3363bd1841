#include "features/sparse_weights.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "features/normalising.hpp"

namespace spamsvm::features {
namespace {

void require_columns(const Vocabulary& vocabulary, Span<float> values) {
    if (values.size() < vocabulary.size()) throw std::invalid_argument("each column needs a value");
}

}  // namespace

std::vector<float> values_of(Span<Id> ids, const Vocabulary& vocabulary, Span<float> scales) {
    std::vector<float> values(ids.size(), unseen_scale);
    if (scales.empty()) return values;
    require_columns(vocabulary, scales);
    PerView<double> squares{};
    PerView<std::uint32_t> unseen{};
    for (std::size_t k = 0; k < ids.size(); ++k) {
        const std::int32_t column = vocabulary.column(ids[k]);
        if (column == Vocabulary::absent) {
            ++unseen[ids[k] >> hash_bits];
            continue;
        }
        values[k] = scales[static_cast<std::size_t>(column)];
        squares[ids[k] >> hash_bits] += values[k] * values[k];
    }
    const Normaliser normaliser(squares, unseen);
    for (std::size_t k = 0; k < ids.size(); ++k) {
        values[k] *= static_cast<float>(normaliser.factors[ids[k] >> hash_bits]);
    }
    return values;
}

double sparse_dot(Span<Id> ids, Span<float> values, Span<Id> weighted, Span<float> weights) {
    if (ids.size() != values.size() || weighted.size() != weights.size()) {
        throw std::invalid_argument("each id needs a value");
    }
    if (weighted.empty()) return 0;
    double sum = 0;
    for (std::size_t k = 0; k < ids.size(); ++k) {
        // A search without branches, since none of them could be predicted.
        std::size_t at = 0;
        for (std::size_t left = weighted.size(); left > 1; left -= left / 2) {
            at += weighted[at + left / 2] <= ids[k] ? left / 2 : 0;
        }
        if (weighted[at] == ids[k]) sum += values[k] * weights[at];
    }
    return sum;
}

SparseWeights largest_differences(const Vocabulary& vocabulary, Span<float> before,
                                  Span<float> after, Span<float> scales, std::size_t most) {
    require_columns(vocabulary, before);
    require_columns(vocabulary, after);
    if (!scales.empty()) require_columns(vocabulary, scales);
    std::vector<std::pair<float, std::size_t>> changed;  // effect, column
    for (std::size_t column = 0; column < vocabulary.size(); ++column) {
        const float scale = scales.empty() ? 1 : scales[column];
        const float effect = std::abs(after[column] - before[column]) * scale;
        if (effect > 0) changed.emplace_back(-effect, column);
    }
    if (changed.size() > most) {
        std::nth_element(changed.begin(), changed.begin() + static_cast<std::ptrdiff_t>(most),
                         changed.end());
        changed.resize(most);
    }
    std::sort(changed.begin(), changed.end(), [](auto a, auto b) { return a.second < b.second; });
    const std::vector<Id> ids = vocabulary.ids();
    SparseWeights difference;
    for (const auto& [effect, column] : changed) {
        difference.ids.push_back(ids[column]);
        difference.weights.push_back(after[column] - before[column]);
    }
    return difference;
}

}  // namespace spamsvm::features
