#pragma once

#include <optional>
#include <vector>

#include "svm/core/interrupt.hpp"
#include "svm/index/owned_index.hpp"
#include "svm/kernel/gram.hpp"
#include "svm/kernel/row_cache.hpp"

namespace spamsvm::svm {

// The dot products of the training rows with one another, computed on demand and cached. They
// depend on neither labels, costs nor kernel, so they serve any number of fits, one at a time.
class DotProducts {
public:
    DotProducts(Gram<OwnedIndex> gram, std::size_t cache_bytes, std::size_t threads);

    std::size_t size() const { return whole_.size(); }
    Span<double> squared_norms() const { return whole_.squared_norms(); }  // padded

    // The share of the cache's size that is left for a fit's own kernel values.
    std::size_t spare_bytes() const { return cache_bytes_ / 8; }

    // The most rows that prepare() takes.
    std::size_t batch_size() const;
    bool ready(std::size_t i) const { return cache_.holds(i); }
    // Makes these distinct rows ready, in less time than one by one.
    void prepare(Span<std::size_t> rows);
    // x_i.x_j for every j, at position(j). It is valid until another row has to be computed.
    const double* row(std::size_t i);

    // When the rows in use overflow the cache, shorter rows are quicker to compute and more of
    // them fit. narrow() leaves out all but these j, until widen(). A change empties the cache.
    bool overflowing() const { return computed_ > cache_.capacity(); }
    void narrow(Span<std::size_t> columns, Interrupt& interrupt);
    void widen();
    std::size_t width() const { return narrow_ ? narrow_->size() : size(); }
    bool covers(std::size_t j) const { return position(j) != left_out; }
    std::size_t position(std::size_t j) const { return narrow_ ? positions_[j] : j; }

private:
    static constexpr std::size_t left_out = SIZE_MAX;

    std::size_t cache_bytes_;
    std::size_t threads_;
    Gram<OwnedIndex> whole_;
    std::optional<OwnedIndex> narrow_;
    std::vector<std::size_t> positions_;
    RowCache<double> cache_;
    std::size_t computed_ = 0;  // rows, since the last narrow() or widen()
};

}  // namespace spamsvm::svm
