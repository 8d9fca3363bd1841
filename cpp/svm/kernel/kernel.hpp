// Every kernel is a function of the dot product x.z and the two squared norms:
//
//     linear       x.z
//     polynomial   (gamma x.z + coef0)^degree
//     rbf          exp(-gamma (|x|^2 + |z|^2 - 2 x.z))
//     sigmoid      tanh(gamma x.z + coef0)
#pragma once

#include "span.hpp"

namespace spamsvm::svm {

class Kernel {
public:
    enum class Kind { linear, polynomial, rbf, sigmoid };

    Kernel(Kind kind, double gamma, int degree, double coef0);

    // Turns the dot products of one x with many z into kernel values. `values` may be `dots`.
    // The arrays are as long as `z_norms`, which is a multiple of `lanes`.
    void apply(const double* dots, double x_norm, Span<double> z_norms, double* values) const;
    // The same, but only as exact as a float32. The arrays' length is a multiple of 2 `lanes`.
    void apply_roughly(const double* dots, double x_norm, Span<double> z_norms,
                       double* values) const;

    // K(x, x), given |x|^2.
    double of_self(double norm) const;

    // About how much K(x, z) changes, at most, for each relative change in x.z and in K itself.
    // It takes |x|^2 and the largest |z|^2.
    double sensitivity(double norm, double largest_norm) const;

    bool depends_on_distance_alone() const { return kind_ == Kind::rbf; }
    bool operator==(const Kernel& other) const;

private:
    Kind kind_;
    double gamma_;
    int degree_;
    double coef0_;
};

}  // namespace spamsvm::svm
