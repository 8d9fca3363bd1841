// The quadratic programme behind every kernel machine:
//
//     minimise    u'Ku / 2 + p'u
//     subject to  lower_i <= u_i <= upper_i,  and the u_i of each group keep their sum
//
// For a classifier u_i is alpha_i y_i, which takes the labels out of the matrix and puts them
// into the bounds. The sums are those of the point that the solver starts from.
#pragma once

#include <cstddef>
#include <vector>

namespace spamsvm::svm {

// The C-SVM has one equality constraint, and the nu-SVM two.
constexpr std::size_t max_groups = 2;

struct Variable {
    double linear;  // p
    double lower, upper;
    std::size_t group;
};

using Problem = std::vector<Variable>;

}  // namespace spamsvm::svm
