// The quadratic programme of the structured SVM, over the constraints that have been found so far.
// Example i has a slack that all of its constraints k share:
//
//     minimise  |w|^2 / 2 + sum_i C_i max_k (loss_k - w.row_k)
//
// With w = sum_k a_k row_k, the dual is
//
//     maximise  sum_k a_k loss_k - |w|^2 / 2    where  a_k >= 0, and those of example i sum to C_i
//
// Call loss_k - w.row_k a constraint's violation. Each step moves weight, within one example, from
// the least violated constraint that has some to the most violated. The duality gap is the sum of
// a_k times the amount by which k falls short of its example's largest violation. The solver stops
// after a pass over all examples in which that gap adds up to no more than `goal`.
#pragma once

#include <vector>

#include "svm/core/interrupt.hpp"
#include "svm/core/rows.hpp"

namespace spamsvm::svm {

struct Constraints {
    const Rows& rows;
    Span<double> losses;
    Span<std::int32_t> examples;  // the example of each constraint
    Span<double> start;           // a, which fixes each C_i
};

struct SharedSlackFit {
    std::vector<double> weights;       // w
    std::vector<double> coefficients;  // a
};

SharedSlackFit fit_shared_slack(const Constraints& constraints, double goal, std::size_t max_passes,
                                Interrupt& interrupt);

}  // namespace spamsvm::svm
