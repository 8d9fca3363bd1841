#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "span.hpp"

namespace spamsvm::svm {

// All that the SMO solver knows of its symmetric matrix K, which has a row for each variable.
class KernelRows {
public:
    virtual ~KernelRows() = default;

    // A difference between scores below this share of their size may be mere rounding.
    virtual double resolution() const = 0;

    virtual double diagonal(std::size_t i) const = 0;

    // The most variables that may be in focus at once, not counting padding.
    virtual std::size_t focus_limit() const = 0;
    // Chooses the entries that row() gives: a multiple of `lanes`, possibly with repeats.
    virtual void focus(Span<std::size_t> columns) = 0;
    // K[i][j] for each j in focus, where i is in focus too. The last two rows given are valid.
    virtual const double* row(std::size_t i) = 0;

    // A row that is not ready is slow to get, but less so when prepared with others. The solver
    // names up to batch_size() distinct rows that it expects to need.
    virtual bool ready(std::size_t i) const = 0;
    virtual std::size_t batch_size() const = 0;
    virtual void prepare(Span<std::size_t> rows) = 0;

    // sums += K weights, for all variables, whatever the focus.
    virtual void add_product(Span<double> weights, double* sums) = 0;
};

// The rows in increasing order, each once.
inline std::vector<std::size_t> distinct(std::vector<std::size_t> rows) {
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    return rows;
}

// Calls use(rows) for the rows whose weight is not 0, up to `batch_size` of them at a time.
template <class Use>
void for_batches_of_nonzero(Span<double> weights, std::size_t batch_size, const Use& use) {
    std::vector<std::size_t> rows;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        if (weights[i] != 0) rows.push_back(i);
    }
    for (std::size_t first = 0; first < rows.size(); first += batch_size) {
        use(Span<std::size_t>(&rows[first], std::min(batch_size, rows.size() - first)));
    }
}

}  // namespace spamsvm::svm
