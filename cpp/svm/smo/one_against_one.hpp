// Several classes by a two-class kernel machine for each pair of them (Knerr and others, 1990).
// The machines run side by side, and share the dot products within each class.
#pragma once

#include <vector>

#include "svm/smo/classifier.hpp"

namespace spamsvm::svm {

struct Resources {
    std::size_t cache_bytes, threads;
};

// The machines are those of classes (0, 1), (0, 2), ..., (1, 2), ..., and are positive for the
// first of the two.
struct PairFits {
    // A row's coefficient against each other class, in their order: [count - 1][rows].
    std::vector<double> coefficients;
    std::vector<KernelFit> machines;  // less their coefficients and scores
};

// `start` is empty, or is laid out as PairFits::coefficients.
PairFits fit_one_against_one(const Rows& rows, Classes classes, const Kernel& kernel,
                             const KernelSettings& settings, Span<double> start,
                             Resources resources, Interrupt& interrupt);

}  // namespace spamsvm::svm
