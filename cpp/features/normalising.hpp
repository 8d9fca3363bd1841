// Brings each view of a row to its own length, and then the whole row to length 1.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "features/feature_set.hpp"

namespace spamsvm::features {

template <class T>
using PerView = std::array<T, view_count>;

// Chosen by replay.
constexpr PerView<double> view_lengths{1, 1, 0.7, 1, 1, 0.5};
constexpr float unseen_scale = 1;
constexpr float prior_strength = 0.013f;  // of the naive Bayes weights that the SVM starts from
constexpr double free_unseen_squares = 200;

struct Normaliser {
    PerView<double> factors{};  // for the scales of each view's features
    double unseen_length = 0;   // of all the features that the vocabulary lacks

    // Takes each view's sum of squared scales, and its number of ids that the vocabulary lacks.
    Normaliser(const PerView<double>& squares, const PerView<std::uint32_t>& unseen) {
        double all_squares = 0, unseen_squares = 0;
        for (std::size_t v = 0; v < view_count; ++v) {
            // Bounded, so that padding with made-up words cannot drown the known ones.
            const double extra = std::min(unseen[v] * double{unseen_scale * unseen_scale},
                                          std::max(squares[v], free_unseen_squares));
            if (squares[v] + extra == 0) continue;
            factors[v] = view_lengths[v] / std::sqrt(squares[v] + extra);
            all_squares += view_lengths[v] * view_lengths[v];
            unseen_squares += extra * factors[v] * factors[v];
        }
        if (all_squares == 0) return;
        for (double& factor : factors) factor /= std::sqrt(all_squares);
        unseen_length = std::sqrt(unseen_squares / all_squares);
    }
};

}  // namespace spamsvm::features
