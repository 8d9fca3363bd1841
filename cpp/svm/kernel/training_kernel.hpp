#pragma once

#include <vector>

#include "svm/kernel/dot_products.hpp"
#include "svm/kernel/kernel.hpp"
#include "svm/kernel/kernel_rows.hpp"

namespace spamsvm::svm {

// K[i][j] = kernel(x_i, x_j) over the training rows. Rows in focus have a small cache of their
// own: late in a fit they are short, and the solver returns to the same few again and again.
class TrainingKernel final : public KernelRows {
public:
    TrainingKernel(DotProducts& dots, const Kernel& kernel, Interrupt& interrupt);

    double resolution() const override { return 1e-11; }
    double diagonal(std::size_t i) const override { return diagonal_[i]; }
    std::size_t focus_limit() const override { return SIZE_MAX; }
    void focus(Span<std::size_t> columns) override;
    const double* row(std::size_t i) override;
    bool ready(std::size_t i) const override { return cache_.holds(i) || dots_.ready(i); }
    std::size_t batch_size() const override { return dots_.batch_size(); }
    void prepare(Span<std::size_t> rows) override;
    void add_product(Span<double> weights, double* sums) override;

private:
    DotProducts& dots_;
    Kernel kernel_;
    Interrupt& interrupt_;
    std::vector<double> diagonal_;
    std::vector<std::size_t> columns_;  // in focus
    std::vector<double> column_norms_;
    std::size_t longest_focus_;  // that the cache has room for
    RowCache<double> cache_;
};

}  // namespace spamsvm::svm
