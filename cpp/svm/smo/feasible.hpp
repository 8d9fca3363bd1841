// Turns any coefficients alpha_i y_i into ones that SMO can start from, changing them little.
// An empty `start` stands for zeros.
#pragma once

#include <vector>

#include "svm/core/rows.hpp"

namespace spamsvm::svm {

// 0 <= alpha_i <= cost_i, and both classes' alphas have the same sum.
std::vector<double> balanced_start(Span<double> start, Labels labels);

// 0 <= alpha_i <= cost_i, and each class's alphas sum to `total`, which its costs must allow.
std::vector<double> start_with_total(Span<double> start, Labels labels, double total);

}  // namespace spamsvm::svm
