// Messages as the rows of a sparse matrix, scaled for the SVM.
//
// A feature's log-count ratio r is the log of its share of spam over its share of ham, and its
// scale is |r| plus a floor. Rows of scales are then normalised.
#pragma once

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "features/normalising.hpp"
#include "features/packing.hpp"
#include "features/vocabulary.hpp"

namespace spamsvm::features {

// One number for each column.
struct Scaling {
    std::vector<float> scales;
    // The weights of a weak naive Bayes rule. The linear SVM is regularised toward these, not 0.
    std::vector<float> prior;
};

// Compressed sparse rows, for whatever cannot work on packed ones.
struct SparseRows {
    std::vector<std::int64_t> offsets{0};
    std::vector<std::int32_t> columns;
    std::vector<float> values;
};

// There is one more column than the vocabulary has ids. The last stands for all of a row's ids
// that the vocabulary lacks: they have no weight, but they count toward the row's length.
class Matrix {
public:
    // In this order: add each row's ids, index them once, and then read at will.
    void add_row(std::string_view packed_ids);
    Vocabulary extend(const Vocabulary& vocabulary) const;
    void index(const Vocabulary& vocabulary);

    // From the rows whose sign is +1 or -1; a sign of 0 leaves one out.
    Scaling log_count_scaling(Span<std::int8_t> signs) const;
    // With no scales, each value is 1.
    SparseRows expanded(Span<float> scales) const;

    std::size_t rows() const { return rows_.size(); }
    std::size_t columns() const { return unseen_column_ + 1; }
    std::string_view row(std::size_t i) const { return rows_.at(i); }
    // Takes row i, unpacked.
    Normaliser normaliser(std::size_t i, const Unpacked& row, Span<float> scales) const;
    void require_one_for_each_column(Span<float> values) const;

private:
    using Counts = PerView<std::uint32_t>;

    void require_indexed(bool wanted) const;

    std::vector<std::string> rows_;  // packed ids, and after index() columns
    std::vector<Counts> unseen_;     // how many ids the vocabulary lacked, for each row
    std::size_t unseen_column_ = 0;
    bool indexed_ = false;
};

// The sum of `term` over the columns, in several sums so that none waits for another.
template <class Term>
double sum_over(Span<std::uint32_t> columns, const Term& term) {
    constexpr std::size_t ways = 8;
    std::array<float, ways> sums{};
    std::size_t k = 0;
    for (; k + ways <= columns.size(); k += ways) {
        for (std::size_t way = 0; way < ways; ++way) sums[way] += term(columns[k + way]);
    }
    for (; k < columns.size(); ++k) sums[0] += term(columns[k]);
    return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace spamsvm::features
