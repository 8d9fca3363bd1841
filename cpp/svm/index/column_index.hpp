// Dot products of queries with every row of a fixed matrix.
//
// Two messages share few of their features, so merging two rows' lists mostly finds nothing. The
// matrix is kept by column instead, and a query reads only the columns that it has. Rare columns
// are lists of (row, value) postings. Common ones form a dense block, for vector instructions.
//
// Each sum is a double, added up in an order that depends on neither the batch nor the threads.
#pragma once

#include <vector>

#include "svm/core/rows.hpp"
#include "svm/index/index_format.hpp"

namespace spamsvm::svm {

class ColumnIndex {
public:
    using Value = double;

    // Queries come in batches because they can then share one trip through the dense block.
    static constexpr std::size_t batch_size = 32;

    // Borrows the result of build_index, and reads only its header. The rest is checked as it is
    // used: damage may throw or give wrong numbers, but never leads outside the bytes.
    explicit ColumnIndex(Span<std::byte> bytes);

    std::size_t size() const { return header_.rows; }
    std::size_t padded_size() const { return norms_.size(); }
    Span<double> squared_norms() const { return norms_; }

    // Writes padded_size() dot products for queries[q] to results[q]; the padding is zeros.
    void multiply(Span<Row> queries, Span<double*> results, std::size_t threads) const;

    // Whether this query gains from `multiply_roughly`, which sums the dense block in float32.
    bool is_wide(Row query) const;
    void multiply_roughly(Span<Row> queries, Span<double*> results) const;

private:
    struct DenseTerm {
        std::size_t offset;  // of the column within a tile
        double value;
    };
    struct SparseTerm {
        Span<index_format::Posting> postings;
        double value;
    };
    struct Terms {
        std::vector<DenseTerm> dense;
        std::vector<SparseTerm> sparse;
    };

    Terms look_up(Row query) const;
    void sum_postings(Span<SparseTerm> terms, double* result) const;
    void add_tile(std::size_t tile, Span<Terms> queries, Span<double*> results) const;
    void add_tile_for_team(const float* values, const Terms* team, double* const* results,
                           std::size_t first_row) const;

    index_format::Header header_;
    Span<double> norms_;
    Span<index_format::Word> words_;
    Span<std::uint32_t> starts_;
    Span<index_format::Posting> postings_;
    Span<float> block_;
};

}  // namespace spamsvm::svm
