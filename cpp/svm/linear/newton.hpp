// The linear SVM with the squared hinge, by Newton's method in the primal (Keerthi and DeCoste,
// 2005). It suits rows that outnumber their columns, where the dual is large and ill-conditioned.
//
// Let z_i be x_i with the constant B appended, and v be w with b / B appended. The objective of
// linear.hpp, its gradient and its Hessian are sums over the rows with slack s_i = 1 - y_i v.z_i >
// 0:
//
//     |v|^2 / 2 + sum C_i s_i^2        g = v - sum 2 C_i s_i y_i z_i        H = I + sum 2 C_i z_i
//     z_i'
//
// Each step solves H d = -g and goes to the minimum along d. The solver stops once |g| has fallen
// as far as LIBLINEAR asks, to `tolerance` times the smaller class's share of |g| at v = 0, and
// the last step has also moved no score by more than `tolerance`.
#pragma once

#include "svm/linear/linear.hpp"

namespace spamsvm::svm {

// It starts from the weights and bias of `start`, and takes input that fit_linear has checked.
LinearFit<double> fit_by_newton(const Rows& rows, Labels labels, const LinearSettings& settings,
                                const LinearStart& start, Interrupt& interrupt);

}  // namespace spamsvm::svm
