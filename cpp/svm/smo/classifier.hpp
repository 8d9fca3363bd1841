// The two-class kernel SVM, f(x) = sum_i u_i K(x_i, x) + b with u_i = alpha_i y_i. Each form of it
// is an instance of problem.hpp, with 0 <= alpha_i <= C_i:
//
//     soft margin   minimise u'Ku / 2 - sum_i alpha_i    where  sum_i u_i = 0
//     nu            minimise u'Ku / 2                    where  each class's alphas sum to
//                                                               nu sum_i C_i / 2
//     hard margin   the soft margin with C_i = infinity
//
// The nu solution is then scaled to put the margin at f(x) = +1 and -1, as in the other forms.
// In all of them the stopping rule is that of smo.hpp, with `tolerance` in the units of f(x).
//
// A hard margin's dual is unbounded if the classes overlap, which no number of steps would show.
// So the solver first looks for the nearest points of the classes' convex hulls: the nu problem
// with sums of 1 and no upper bounds. Either the points meet, or they are the start.
#pragma once

#include <optional>
#include <vector>

#include "svm/kernel/kernel.hpp"
#include "svm/kernel/kernel_source.hpp"

namespace spamsvm::svm {

struct KernelSettings {
    std::optional<double> nu;
    Stopping stopping{};
};

struct KernelFit {
    std::vector<double> coefficients;  // u
    double bias = 0;
    std::vector<double> scores;  // f(x) of every row, those of cost 0 too
    double margin = 0;           // its full width, 2 / |w|
    double duality_gap = 0;
    bool converged = false;
    std::size_t iterations = 0;
};

// `start` is empty, or has any coefficients, one for each row.
KernelFit fit_kernel(KernelSource& source, const Kernel& kernel, Labels labels,
                     const KernelSettings& settings, Span<double> start, Interrupt& interrupt);

}  // namespace spamsvm::svm
