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

std::vector<std::int32_t> largest_columns(Span<float> values, std::size_t most) {
    std::vector<std::int32_t> columns;
    for (std::size_t column = 0; column < values.size(); ++column) {
        if (values[column] != 0) columns.push_back(static_cast<std::int32_t>(column));
    }
    if (columns.size() <= most) return columns;
    const auto size = [&](std::int32_t column) { return std::abs(values.data()[column]); };
    const auto end = columns.begin() + static_cast<std::ptrdiff_t>(most);
    std::nth_element(columns.begin(), end, columns.end(),
                     [&](std::int32_t a, std::int32_t b) { return size(a) > size(b); });
    columns.erase(end, columns.end());
    std::sort(columns.begin(), columns.end());
    return columns;
}

SparseWeights largest_differences(const Vocabulary& vocabulary, Span<float> before,
                                  Span<float> after, Span<float> scales, std::size_t most) {
    require_columns(vocabulary, before);
    require_columns(vocabulary, after);
    if (!scales.empty()) require_columns(vocabulary, scales);
    std::vector<float> effects(vocabulary.size());
    for (std::size_t column = 0; column < effects.size(); ++column) {
        effects[column] = (after[column] - before[column]) * (scales.empty() ? 1 : scales[column]);
    }
    const std::vector<Id> ids = vocabulary.ids();
    SparseWeights difference;
    for (const std::int32_t kept : largest_columns(effects, most)) {
        const auto column = static_cast<std::size_t>(kept);
        difference.ids.push_back(ids[column]);
        difference.weights.push_back(after[column] - before[column]);
    }
    return difference;
}

}  // namespace spamsvm::features
