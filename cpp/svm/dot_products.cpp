#include "svm/dot_products.hpp"

#include <algorithm>

#include "svm/index_builder.hpp"

namespace spamsvm::svm {
namespace {

std::size_t to_bytes(double megabytes) {
    require(megabytes > 0, "the size of the cache must be positive");
    return static_cast<std::size_t>(std::min(megabytes * 0x1p20, 0x1p60));
}

std::vector<Row> list_rows(const Rows& rows) {
    std::vector<Row> list(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) list[i] = rows[i];
    return list;
}

}  // namespace

DotProducts::OwnedIndex::OwnedIndex(Span<Row> rows, std::size_t threads, Interrupt& interrupt)
    : bytes(build_index(rows, threads, interrupt)), index(bytes.view()) {}

DotProducts::DotProducts(const Rows& rows, double cache_megabytes, std::size_t threads,
                         Interrupt& interrupt)
    : cache_bytes_(to_bytes(cache_megabytes)),
      threads_(threads),
      rows_(list_rows(rows)),
      whole_(rows_, threads, interrupt),
      cache_(size(), whole_.index.padded_size(), cache_bytes_ - spare_bytes()) {}

std::size_t DotProducts::batch_size() const {
    // Rows that are computed ahead of need must not crowd one another out of a small cache.
    return std::clamp<std::size_t>(cache_.capacity() / 8, 1, ColumnIndex::batch_size);
}

void DotProducts::prepare(Span<std::size_t> rows) {
    std::vector<Row> queries;
    std::vector<double*> results;
    for (const std::size_t i : rows) {
        if (ready(i)) cache_.get(i);  // so that it does not make room for the others
    }
    try {
        for (const std::size_t i : rows) {
            if (ready(i)) continue;
            queries.push_back(rows_[i]);
            results.push_back(cache_.add(i));
        }
        if (!queries.empty()) index().multiply(queries, results, threads_);
        computed_ += queries.size();
    } catch (...) {
        clear();  // A later fit must not find rows that are half done.
        throw;
    }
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
        kept.push_back(rows_[j]);
    }
    narrow_.emplace(kept, threads_, interrupt);
    clear();
}

void DotProducts::widen() {
    computed_ = 0;
    if (!narrow_) return;
    narrow_.reset();
    clear();
}

void DotProducts::clear() { cache_.reset(index().padded_size()); }

}  // namespace spamsvm::svm
