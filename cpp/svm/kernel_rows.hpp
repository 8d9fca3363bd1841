#pragma once

#include "span.hpp"

namespace spamsvm::svm {

// All that the SMO solver knows of its symmetric matrix K, which has a row for each variable.
class KernelRows {
public:
    virtual ~KernelRows() = default;

    virtual double diagonal(std::size_t i) const = 0;

    // Chooses the entries that row() gives: a multiple of `lanes`, possibly with repeats.
    virtual void focus(Span<std::size_t> columns) = 0;
    // K[i][j] for each j in focus. The last two rows given are valid.
    virtual const double* row(std::size_t i) = 0;

    // A row that is not ready is slow to get, but less so when prepared with others. The solver
    // names up to batch_size() distinct rows that it expects to need.
    virtual bool ready(std::size_t i) const = 0;
    virtual std::size_t batch_size() const = 0;
    virtual void prepare(Span<std::size_t> rows) = 0;

    // sums += K weights, for all variables, whatever the focus.
    virtual void add_product(Span<double> weights, double* sums) = 0;
};

}  // namespace spamsvm::svm
