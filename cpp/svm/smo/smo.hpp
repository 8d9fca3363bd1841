// Sequential minimal optimisation (Platt, 1998) of the programme in problem.hpp, with the
// second-order choice of pairs of Fan, Chen and Lin (2005).
//
// The gradient is g = Ku + p. Raising u_i and lowering u_j of the same group by the same amount
// keeps the sum, and lowers the objective if g_i < g_j. So u is optimal when, in each group,
//
//     max { g_j : u_j > lower_j }  -  min { g_i : u_i < upper_i }  <=  0
//
// and the solver stops when that violation is at most `tolerance`. Each step takes the i of the
// minimum, and the j with the largest gain (g_j - g_i)^2 / (K_ii + K_jj - 2 K_ij), or a nearly as
// good pair whose rows of K are at hand.
//
// Shrinking sets aside the variables that are firmly at a bound. Before the solver stops, it
// brings their gradients up to date and checks the condition on all variables.
//
// A kernel may limit how many variables are in focus. The solver then takes one WorkingSet after
// another, solves each roughly, and brings all gradients up to date between them.
#pragma once

#include <utility>
#include <vector>

#include "svm/core/interrupt.hpp"
#include "svm/core/problem.hpp"
#include "svm/kernel/kernel_rows.hpp"
#include "svm/smo/active_set.hpp"

namespace spamsvm::svm {

class Smo {
public:
    // `start` must lie within the bounds.
    Smo(Problem problem, std::vector<double> start, KernelRows& kernel, Interrupt& interrupt);

    // True if it reached the tolerance before iterations() reached the limit. It can be run again.
    bool run(double tolerance, std::size_t max_iterations);

    const std::vector<double>& values() const { return values_; }
    const std::vector<double>& gradient() const { return gradient_; }
    std::size_t iterations() const { return iterations_; }

    // The gradient that the group's free variables share: its constraint's Lagrange multiplier.
    double level(std::size_t group) const;

private:
    std::vector<std::size_t> worth_trying(double tolerance) const;
    double violation_among(Span<std::size_t> variables) const;
    std::pair<double, double> extremes(Span<std::size_t> variables, std::size_t group) const;
    bool descend(ActiveSet active, double tolerance, std::size_t max_iterations);
    void move_to(const std::vector<double>& values);

    Problem problem_;
    KernelRows& kernel_;
    Interrupt& interrupt_;
    std::vector<std::size_t> movable_;  // the variables whose bounds differ
    std::vector<double> values_, gradient_;
    std::size_t iterations_ = 0;
};

}  // namespace spamsvm::svm
