// Solves H d = -g for Newton's method. The symbols are those of newton.hpp.
#pragma once

#include <vector>

#include "svm/core/interrupt.hpp"
#include "svm/core/rows.hpp"

namespace spamsvm::svm {

using Vector = std::vector<double>;

double inner(const Vector& a, const Vector& b);

// The rows z_i: those of a matrix, each with one more entry, of constant value.
struct ExtendedRows {
    const Rows& rows;
    double constant;

    std::size_t size() const { return rows.size(); }
    std::size_t columns() const { return rows.columns() + 1; }
    double dot(std::size_t i, const Vector& vector) const;
    void add(std::size_t i, double factor, Vector& vector) const;
};

// With few columns it forms H and factors it. With many, conjugate gradients need only products.
class NewtonSystem {
public:
    NewtonSystem(ExtendedRows rows, Interrupt& interrupt) : rows_(rows), interrupt_(interrupt) {}

    // For H = I + sum_i curvatures[i] z_i z_i'.
    Vector direction(const Vector& curvatures, const Vector& gradient);

private:
    void update_hessian(const Vector& curvatures);
    void add_outer_products(Span<std::size_t> chosen, const Vector& factors);
    Vector by_cholesky(const Vector& gradient) const;
    Vector by_conjugate_gradients(const Vector& curvatures, const Vector& gradient) const;

    ExtendedRows rows_;
    Interrupt& interrupt_;
    Vector hessian_;     // H - I, row by row; only the lower triangle counts
    Vector curvatures_;  // those that are in hessian_
};

}  // namespace spamsvm::svm
