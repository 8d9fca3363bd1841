#pragma once

#include <vector>

#include "svm/kernel/kernel_rows.hpp"

namespace spamsvm::svm {

// K for a problem with several variables for each training row, as regression has. Variable v
// belongs to row v % rows, so the variables of one row share its kernel values.
class RepeatedKernel final : public KernelRows {
public:
    RepeatedKernel(KernelRows& inner, std::size_t rows) : inner_(inner), rows_(rows) {}

    double resolution() const override { return inner_.resolution(); }
    double diagonal(std::size_t v) const override { return inner_.diagonal(v % rows_); }
    std::size_t focus_limit() const override { return inner_.focus_limit(); }
    void focus(Span<std::size_t> columns) override { inner_.focus(rows_of(columns)); }
    const double* row(std::size_t v) override { return inner_.row(v % rows_); }
    bool ready(std::size_t v) const override { return inner_.ready(v % rows_); }
    std::size_t batch_size() const override { return inner_.batch_size(); }
    void prepare(Span<std::size_t> wanted) override { inner_.prepare(distinct(rows_of(wanted))); }

    void add_product(Span<double> weights, double* sums) override {
        std::vector<double> row_weights(rows_), row_sums(rows_);
        for (std::size_t v = 0; v < weights.size(); ++v) row_weights[v % rows_] += weights[v];
        inner_.add_product(row_weights, row_sums.data());
        for (std::size_t v = 0; v < weights.size(); ++v) sums[v] += row_sums[v % rows_];
    }

private:
    std::vector<std::size_t> rows_of(Span<std::size_t> variables) const {
        std::vector<std::size_t> rows;
        for (const std::size_t v : variables) rows.push_back(v % rows_);
        return rows;
    }

    KernelRows& inner_;
    std::size_t rows_;
};

}  // namespace spamsvm::svm
