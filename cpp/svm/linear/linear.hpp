// The linear soft-margin SVM, by dual coordinate descent (Hsieh et al., 2008).
//
// The bias is the weight of one more feature, of constant value B, so it is regularised too:
//
//     minimise  (|w|^2 + (b/B)^2) / 2 + sum_i C_i loss(1 - y_i f(x_i)),    f(x) = w.x + b
//
// With w = sum_i a_i y_i x_i and b = B^2 sum_i a_i y_i, the dual is
//
//     minimise  (|w|^2 + (b/B)^2) / 2 + sum_i (D_i a_i^2 / 2 - a_i)    over  0 <= a_i <= U_i
//
//     hinge, max(0, t):             U_i = C_i       D_i = 0
//     squared hinge, max(0, t)^2:   U_i = infinity  D_i = 1 / (2 C_i)
//
// and its gradient is G_i = y_i f(x_i) - 1 + D_i a_i. Each step minimises over one a_i. The
// projected gradient is G_i, or 0 where a bound stops a_i from moving downhill. The solver stops
// after a pass over all rows in which the projected gradients, and 0, lie within `tolerance` of
// each other.
//
// Between passes over all rows it works on a Subproblem of those that are not settled at a bound.
// There Momentum and PairSteps cut the number of passes, and neither ever raises the objective.
//
// With `primal`, newton.hpp solves the same problem instead.
#pragma once

#include <cstdint>
#include <vector>

#include "svm/core/interrupt.hpp"
#include "svm/core/rows.hpp"

namespace spamsvm::svm {

enum class Loss { hinge, squared_hinge };

struct LinearSettings {
    Loss loss = Loss::hinge;
    double tolerance = 1e-3;
    std::size_t max_passes = 1000;
    std::uint64_t seed = 0;
    double bias_scale = 1;  // B; 0 fits no bias
    bool primal = false;    // only with the squared hinge
};

struct LinearStart {
    Span<double> coefficients;  // a_i y_i; empty starts from 0
    // The w and b that go with the coefficients; empty has them rebuilt. Whatever they hold
    // beyond the coefficients' own sum stays fixed, as the share of rows that are not given.
    Span<float> weights;
    double bias = 0;
};

// Weight is float or double. Float is faster on many columns, as more of w stays in the cache.
template <class Weight>
struct LinearFit {
    std::vector<Weight> weights;
    double bias = 0;
    std::vector<double> coefficients;  // a_i y_i
    bool converged = false;
    std::size_t passes = 0;
};

template <class Weight>
LinearFit<Weight> fit_linear(const Rows& rows, Labels labels, const LinearSettings& settings,
                             const LinearStart& start, Interrupt& interrupt);

// f(x) for each row.
template <class Weight>
std::vector<double> linear_scores(const Rows& rows, Span<Weight> weights, double bias);

}  // namespace spamsvm::svm
