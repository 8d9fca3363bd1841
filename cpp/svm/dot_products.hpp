#pragma once

#include <vector>

#include "svm/column_index.hpp"
#include "svm/interrupt.hpp"
#include "svm/row_cache.hpp"

namespace spamsvm::svm {

// The dot products of the training rows with one another, computed on demand and cached. They
// depend on neither labels, costs nor kernel, so they serve any number of fits, one at a time.
class DotProducts {
public:
    // Borrows the rows' arrays.
    DotProducts(const Rows& rows, double cache_megabytes, std::size_t threads, Interrupt& interrupt);

    std::size_t size() const { return rows_.size(); }
    Span<double> squared_norms() const { return index_.squared_norms(); }  // padded, as rows are

    // The share of the cache's size that is left for a fit's own kernel values.
    std::size_t spare_bytes() const { return cache_bytes_ / 8; }

    // The most rows that prepare() takes.
    std::size_t batch_size() const;
    bool ready(std::size_t i) const { return cache_.holds(i); }
    // Makes these distinct rows ready, in less time than one by one.
    void prepare(Span<std::size_t> rows);
    // x_i.x_j for every j. It is valid until another row has to be computed.
    const double* row(std::size_t i);

private:
    std::size_t cache_bytes_;
    std::size_t threads_;
    std::vector<Row> rows_;
    Pages<std::byte> index_bytes_;
    ColumnIndex index_;
    RowCache cache_;
};

}  // namespace spamsvm::svm
