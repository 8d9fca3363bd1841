#include "svm/kernel/training_kernel.hpp"

#include <algorithm>

#include "svm/core/problem.hpp"
#include "svm/core/simd.hpp"

namespace spamsvm::svm {

TrainingKernel::TrainingKernel(DotProducts& dots, const Kernel& kernel, Interrupt& interrupt)
    : dots_(dots),
      kernel_(kernel),
      interrupt_(interrupt),
      diagonal_(dots.size()),
      longest_focus_(dots.size() + max_groups * lanes),
      cache_(dots.size(), longest_focus_, dots.spare_bytes()) {
    for (std::size_t i = 0; i < dots.size(); ++i) {
        diagonal_[i] = kernel.of_self(dots.squared_norms()[i]);
    }
    require(all_finite(diagonal_), "the kernel overflows: scale the data or lower gamma or degree");
}

void TrainingKernel::focus(Span<std::size_t> columns) {
    columns_.assign(columns.begin(), columns.end());
    column_norms_.clear();
    for (const std::size_t j : columns) {
        if (!dots_.covers(j)) dots_.widen();
        column_norms_.push_back(dots_.squared_norms()[j]);
    }
    if (columns.size() > longest_focus_) {  // Some rows are in focus twice.
        longest_focus_ = columns.size();
        cache_ = RowCache<double>(dots_.size(), longest_focus_, dots_.spare_bytes());
    }
    cache_.reset(columns.size());
}

const double* TrainingKernel::row(std::size_t i) {
    if (cache_.holds(i)) return cache_.get(i);
    const double* const dots = dots_.row(i);
    double* const values = cache_.add(i);
    for (std::size_t k = 0; k < columns_.size(); ++k) values[k] = dots[dots_.position(columns_[k])];
    kernel_.apply(values, dots_.squared_norms()[i], column_norms_, values);
    return values;
}

void TrainingKernel::prepare(Span<std::size_t> rows) {
    interrupt_.poll();
    if (dots_.overflowing() && columns_.size() <= dots_.width() / 2) {
        dots_.narrow(columns_, interrupt_);
    }
    dots_.prepare(rows);
}

void TrainingKernel::add_product(Span<double> weights, double* sums) {
    dots_.widen();
    const Span<double> norms = dots_.squared_norms();
    std::vector<double> values(norms.size());
    for_batches_of_nonzero(weights, batch_size(), [&](Span<std::size_t> batch) {
        interrupt_.poll();
        dots_.prepare(batch);
        for (const std::size_t i : batch) {
            kernel_.apply(dots_.row(i), norms[i], norms, values.data());
            vectorised([&, weight = weights[i]]() SPAMSVM_INLINE {
                for (std::size_t j = 0; j < weights.size(); ++j) sums[j] += weight * values[j];
            });
        }
    });
}

}  // namespace spamsvm::svm
