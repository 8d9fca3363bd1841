// Weights for a few feature ids, inside a vocabulary or not: what one user's filter adds to f(x).
#pragma once

#include <vector>

#include "features/vocabulary.hpp"

namespace spamsvm::features {

struct SparseWeights {
    std::vector<Id> ids;  // increasing
    std::vector<float> weights;
};

// The value of each id in its scaled row, also of those that the vocabulary lacks. With no
// `scales`, every value is 1.
std::vector<float> values_of(Span<Id> ids, const Vocabulary& vocabulary, Span<float> scales);

// The dot product of a row, whose ids may come in any order, with sparse weights.
double sparse_dot(Span<Id> ids, Span<float> values, Span<Id> weighted, Span<float> weights);

// The columns of the `most` values that are furthest from 0, in order. Zeros are left out.
std::vector<std::int32_t> largest_columns(Span<float> values, std::size_t most);

// `after` less `before`, in the `most` columns where that matters most to a score.
SparseWeights largest_differences(const Vocabulary& vocabulary, Span<float> before,
                                  Span<float> after, Span<float> scales, std::size_t most);

}  // namespace spamsvm::features
