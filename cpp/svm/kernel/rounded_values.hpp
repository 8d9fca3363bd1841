#pragma once

#include <vector>

#include "svm/core/interrupt.hpp"
#include "svm/index/dense_index.hpp"
#include "svm/kernel/gram.hpp"
#include "svm/kernel/kernel.hpp"
#include "svm/kernel/row_cache.hpp"

namespace spamsvm::svm {

// The values of one kernel between dense training rows, in float32: twice as quick to compute as
// float64, and twice as many fit the cache. They serve any number of fits, one at a time.
class RoundedValues {
public:
    RoundedValues(Gram<DenseIndex> gram, const Kernel& kernel, std::size_t cache_bytes,
                  std::size_t threads);

    const Kernel& kernel() const { return kernel_; }
    std::size_t size() const { return gram_.size(); }
    double diagonal(std::size_t i) const { return diagonal_[i]; }

    // The most rows that prepare() takes.
    std::size_t capacity() const { return cache_.capacity(); }
    bool ready(std::size_t i) const { return cache_.holds(i); }
    // Makes these distinct rows available to row(), until the next call.
    void prepare(Span<std::size_t> rows, Interrupt& interrupt);
    const float* row(std::size_t i) { return cache_.get(i); }

    // sums += K weights, over these rows of K, which are prepared.
    void add_rows(Span<std::size_t> rows, Span<double> weights, double* sums);

    // About how far rounding moves the scores K u. Coefficient v belongs to row v % size().
    double error_of(Span<double> coefficients) const;
    // The same for the worst single value of K.
    double largest_error() const;

private:
    void apply_kernel(std::size_t i, float* dots) const;

    Gram<DenseIndex> gram_;
    Kernel kernel_;
    std::size_t threads_;
    std::vector<double> diagonal_, errors_;
    RowCache<float> cache_;
};

}  // namespace spamsvm::svm
