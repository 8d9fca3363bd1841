// The programme of problem.hpp, as a caller states it. The one-class machine and regression are
// cases of it, in spamsvm/svm/duals.py.
#pragma once

#include <array>
#include <vector>

#include "svm/core/problem.hpp"
#include "svm/kernel/kernel_source.hpp"

namespace spamsvm::svm {

// One entry for each variable. There are one or more for each of the n training rows, and
// variable v belongs to row v % n.
struct Dual {
    Span<double> linear, lower, upper;
    Span<std::int8_t> groups;
    Span<double> start;  // within the bounds; it fixes the sum of each group
};

struct DualFit {
    std::vector<double> coefficients;         // u
    std::vector<double> gradient;             // Ku + p
    std::array<double, max_groups> levels{};  // the gradient of each group's free variables
    bool converged = false;
    std::size_t iterations = 0;
};

DualFit solve_dual(KernelSource& source, const Kernel& kernel, const Dual& dual, Stopping stopping,
                   Interrupt& interrupt);

}  // namespace spamsvm::svm
