// Chooses the variables that SMO works on, where the kernel allows only some at a time.
//
// The set has the worst violators of each group, both ways, so its violation is that of the whole
// problem. Part of it is kept from the last set, which stops the solver from zigzagging between
// two (Joachims, 1999; Wen and others, 2018).
#pragma once

#include <vector>

#include "span.hpp"
#include "svm/core/problem.hpp"

namespace spamsvm::svm {

class WorkingSet {
public:
    // Up to `limit` of the `movable` variables, in increasing order.
    std::vector<std::size_t> next(const Problem& problem, Span<std::size_t> movable,
                                  Span<double> values, Span<double> gradient, std::size_t limit);

private:
    std::vector<std::size_t> newcomers_;  // of the last set, the worst violators first
};

}  // namespace spamsvm::svm
