#pragma once

#include <vector>

#include "svm/kernel/kernel_rows.hpp"
#include "svm/kernel/rounded_values.hpp"

namespace spamsvm::svm {

// K over dense training rows. It asks the solver to keep to a working set, whose rows all come from
// one matrix product. The steps then touch only the small square of K within that set.
class DenseKernel final : public KernelRows {
public:
    DenseKernel(RoundedValues& values, Interrupt& interrupt);

    double resolution() const override { return 1e-7; }
    double diagonal(std::size_t i) const override { return values_.diagonal(i); }
    std::size_t focus_limit() const override;
    void focus(Span<std::size_t> columns) override;
    const double* row(std::size_t i) override;
    bool ready(std::size_t i) const override { return values_.ready(i); }
    std::size_t batch_size() const override { return 1; }
    void prepare(Span<std::size_t>) override {}  // focus() has done so
    void add_product(Span<double> weights, double* sums) override;

private:
    RoundedValues& values_;
    Interrupt& interrupt_;
    std::vector<std::size_t> columns_;  // in focus
    RowCache<double> square_;
};

}  // namespace spamsvm::svm
