#pragma once

#include "features/vocabulary.hpp"

namespace spamsvm::features {

// The dot product of `weights` with the scaled row of `ids`, which may come in any order. This is
// what a Matrix would give, at a third of the cost of sorting the ids and building the row.
double project(Span<Id> ids, const Vocabulary& vocabulary, Span<float> scales, Span<float> weights);

}  // namespace spamsvm::features
