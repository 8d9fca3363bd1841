// Messages as the rows of a sparse matrix, scaled for the SVM.
//
// A feature's log-count ratio r is the log of its share of spam over its share of ham, and its
// scale is |r| plus a floor. Rows of scales are then normalised.
#pragma once

#include <cstdint>
#include <vector>

#include "features/normalising.hpp"
#include "features/vocabulary.hpp"

namespace spamsvm::features {

// One number for each column.
struct Scaling {
    std::vector<float> scales;
    // The weights of a weak naive Bayes rule. The linear SVM is regularised toward these, not 0.
    std::vector<float> prior;
};

// There is one more column than the vocabulary has ids. The last stands for all of a row's ids
// that the vocabulary lacks: they have no weight, but they count toward the row's length.
class Matrix {
public:
    // With room for `capacity` ids in all, adding rows never moves the earlier ones.
    explicit Matrix(std::size_t capacity);

    // In this order: add each row's increasing ids, index them once, then set values at will.
    void add_row(Span<Id> ids);
    Vocabulary extend(const Vocabulary& vocabulary) const { return vocabulary.with(ids()); }
    void index(const Vocabulary& vocabulary);

    // From the rows whose sign is +1 or -1; a sign of 0 leaves one out.
    Scaling log_count_scaling(Span<std::int8_t> signs) const;
    void set_scaled_values(Span<float> scales);
    void set_binary_values();

    std::size_t rows() const { return offsets_.size() - 1; }
    Span<std::int64_t> offsets() const { return offsets_; }
    Span<std::uint32_t> columns() const { return entries_; }
    Span<float> values() const { return values_; }
    // The columns of one row: all of them, or those that lie in one view.
    Span<std::uint32_t> row(std::size_t i) const;
    Span<std::uint32_t> columns(std::size_t row, View view) const;

private:
    using Counts = PerView<std::uint32_t>;

    Span<Id> ids() const { return entries_; }
    void require_indexed(bool wanted) const;
    void scale_row(std::size_t i, Span<float> scales);

    std::vector<std::int64_t> offsets_{0};
    std::vector<std::uint32_t> entries_;  // ids, and after index() columns
    std::vector<float> values_;
    std::vector<Counts> unseen_;  // how many ids the vocabulary lacked, for each row
    Counts view_ends_{};
    bool indexed_ = false;
};

}  // namespace spamsvm::features
