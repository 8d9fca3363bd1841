#include "svm/kernel/dot_products.hpp"

#include <algorithm>
#include <utility>

namespace spamsvm::svm {

DotProducts::DotProducts(Gram<OwnedIndex> gram, std::size_t cache_bytes, std::size_t threads)
    : cache_bytes_(cache_bytes),
      threads_(threads),
      whole_(std::move(gram)),
      cache_(size(), whole_.padded_size(), cache_bytes_ - spare_bytes()) {}

std::size_t DotProducts::batch_size() const {
    // Rows that are computed ahead of need must not crowd one another out of a small cache.
    return std::clamp<std::size_t>(cache_.capacity() / 8, 1, ColumnIndex::batch_size);
}

void DotProducts::prepare(Span<std::size_t> rows) {
    cache_.fill(rows, [&](Span<std::size_t> missing, Span<double*> results) {
        computed_ += missing.size();
        if (!narrow_) return whole_.multiply(missing, results, threads_);
        std::vector<Row> queries;
        for (const std::size_t i : missing) queries.push_back(whole_[i]);
        narrow_->multiply(queries, results, threads_);
    });
}

const double* DotProducts::row(std::size_t i) {
    if (!ready(i)) prepare({&i, 1});
    return cache_.get(i);
}

void DotProducts::narrow(Span<std::size_t> columns, Interrupt& interrupt) {
    widen();  // frees the last narrow index before the next is built
    std::vector<Row> kept;
    positions_.assign(size(), left_out);
    for (const std::size_t j : columns) {
        positions_[j] = kept.size();
        kept.push_back(whole_[j]);
    }
    narrow_.emplace(kept, threads_, interrupt);
    cache_.reset(narrow_->padded_size());
}

void DotProducts::widen() {
    computed_ = 0;
    if (!narrow_) return;
    narrow_.reset();
    cache_.reset(whole_.padded_size());
}

}  // namespace spamsvm::svm
