// Scoring by a linear model, with no row made.
#pragma once

#include "features/normalising.hpp"
#include "features/vocabulary.hpp"

namespace spamsvm::features {

// What the product of a row with the weights is made of. Each view can be replaced alone.
struct ViewSums {
    PerView<double> squares{}, products{};
    PerView<std::uint32_t> unseen{};

    void clear(View view);
    double product() const;
};

// Borrows a scale and a weight for each column of the vocabulary.
struct Hyperplane {
    Hyperplane(const Vocabulary& its_vocabulary, Span<float> its_scales, Span<float> its_weights);

    // The ids can be in any order.
    void add(Span<Id> ids, ViewSums& sums) const;

    const Vocabulary& vocabulary;
    Span<float> scales, weights;
};

// The product of the weights with the row that `Matrix` would make of these ids.
double project(Span<Id> ids, const Vocabulary& vocabulary, Span<float> scales, Span<float> weights);

}  // namespace spamsvm::features
