#include "svm/kernel/dense_kernel.hpp"

#include <algorithm>

#include "svm/core/problem.hpp"

namespace spamsvm::svm {
namespace {

constexpr std::size_t working_set_size = 384;
constexpr std::size_t longest_focus = working_set_size + max_groups * lanes;

}  // namespace

DenseKernel::DenseKernel(RoundedValues& values, Interrupt& interrupt)
    : values_(values),
      interrupt_(interrupt),
      square_(values.size(), longest_focus, working_set_size * longest_focus * sizeof(double)) {}

std::size_t DenseKernel::focus_limit() const {
    const bool all_fit = values_.capacity() >= values_.size();
    return all_fit ? working_set_size : std::min(working_set_size, values_.capacity());
}

void DenseKernel::focus(Span<std::size_t> columns) {
    columns_.assign(columns.begin(), columns.end());
    square_.reset(columns.size());
    values_.prepare(distinct(columns_), interrupt_);
}

const double* DenseKernel::row(std::size_t i) {
    if (square_.holds(i)) return square_.get(i);
    const float* const whole = values_.row(i);
    double* const part = square_.add(i);
    for (std::size_t k = 0; k < columns_.size(); ++k) part[k] = whole[columns_[k]];
    return part;
}

void DenseKernel::add_product(Span<double> weights, double* sums) {
    for_batches_of_nonzero(weights, focus_limit(), [&](Span<std::size_t> batch) {
        interrupt_.poll();
        values_.prepare(batch, interrupt_);
        values_.add_rows(batch, weights, sums);
    });
}

}  // namespace spamsvm::svm
