// Dot products of dense queries with every row of a fixed dense matrix: a matrix product, laid out
// as a BLAS lays it out (Goto and van de Geijn, 2008), in float32.
//
// Each sum runs over the columns in order, so it depends on neither the batch nor the threads.
#pragma once

#include <vector>

#include "svm/core/pages.hpp"
#include "svm/core/rows.hpp"

namespace spamsvm::svm {

class DenseIndex {
public:
    using Value = float;

    // So many queries share one trip through the matrix, and still fit the CPU's cache.
    static constexpr std::size_t batch_size = 60;

    // Rows and queries have every column. `origin` is taken from each before it is multiplied.
    DenseIndex(Span<Row> rows, std::vector<float> origin);

    std::size_t size() const { return size_; }
    std::size_t padded_size() const { return norms_.size(); }
    Span<double> squared_norms() const { return norms_; }

    // Writes padded_size() dot products for queries[q] to results[q]; the padding is zeros.
    void multiply(Span<Row> queries, Span<float*> results) const;

private:
    void shift(Row row, float* shifted) const;

    std::size_t size_;
    std::vector<float> origin_;
    std::vector<double> norms_;
    Pages<float> panels_;  // [panel][column][row of the panel]
};

}  // namespace spamsvm::svm
