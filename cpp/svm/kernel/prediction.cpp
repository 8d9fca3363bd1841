#include "svm/kernel/prediction.hpp"

#include <algorithm>

#include "svm/core/parallel.hpp"
#include "svm/core/simd.hpp"
#include "svm/index/index_builder.hpp"

namespace spamsvm::svm {
namespace {

constexpr const char* not_finite = "the kernel overflows on these rows, or the model is damaged";

// Calls use(q, values) with the kernel values of each query q, from several threads at once.
template <class Use>
void for_each_query(const ColumnIndex& support, const Rows& queries, const Kernel& kernel,
                    std::size_t threads, Interrupt& interrupt, const Use& use) {
    const auto do_batch = [&](std::size_t first, std::size_t last) {
        std::vector<double> values((last - first) * support.padded_size());
        std::vector<Row> rows;
        std::vector<double*> results;
        for (std::size_t q = first; q < last; ++q) {
            rows.push_back(queries[q]);
            results.push_back(values.data() + (q - first) * support.padded_size());
        }
        support.multiply(rows, results, 1);
        for (std::size_t k = 0; k < rows.size(); ++k) {
            kernel.apply(results[k], rows[k].squared_norm(), support.squared_norms(), results[k]);
            use(first + k, results[k]);
        }
    };
    constexpr std::size_t size = 36;  // queries that share a trip through the index, in whole teams
    const std::size_t batches = (queries.size() + size - 1) / size;
    constexpr std::size_t least_operations_per_value = 16;
    threads = threads_worth(queries.size() * support.size() * least_operations_per_value, threads);
    parallel_for(batches, threads, [&](std::size_t batch) {
        interrupt.poll();
        do_batch(batch * size, std::min(queries.size(), (batch + 1) * size));
    });
}

}  // namespace

Pages<std::byte> index_support(const Rows& rows, Span<double> coefficients, Interrupt& interrupt) {
    require(coefficients.size() == rows.size(), "there must be one coefficient for each row");
    std::vector<Row> support;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (coefficients[i] != 0) support.push_back(rows[i]);
    }
    return build_index(support, 1, interrupt);
}

std::vector<double> kernel_scores(const ColumnIndex& support, const Rows& queries,
                                  const Kernel& kernel, Span<double> coefficients, double bias,
                                  std::size_t threads, Interrupt& interrupt) {
    require(coefficients.size() == support.size(),
            "there must be one coefficient for each support vector");
    std::vector<double> scores(queries.size());
    std::vector<double> weights(coefficients.begin(), coefficients.end());
    weights.resize(padded(weights.size()));
    const auto score = [&](std::size_t q, const double* values) {
        scores[q] = bias + vectorised([&]() SPAMSVM_INLINE {
                        Doubles sums{};
                        for (std::size_t s = 0; s < weights.size(); s += lanes) {
                            sums += load(&weights[s]) * load(values + s);
                        }
                        return sum_of(sums);
                    });
    };
    for_each_query(support, queries, kernel, threads, interrupt, score);
    require(all_finite(scores), not_finite);
    return scores;
}

std::vector<double> kernel_values(const ColumnIndex& support, const Rows& queries,
                                  const Kernel& kernel, std::size_t threads, Interrupt& interrupt) {
    std::vector<double> matrix(queries.size() * support.size());
    const auto keep = [&](std::size_t q, const double* values) {
        std::copy_n(values, support.size(), matrix.data() + q * support.size());
    };
    for_each_query(support, queries, kernel, threads, interrupt, keep);
    require(all_finite(matrix), not_finite);
    return matrix;
}

}  // namespace spamsvm::svm
