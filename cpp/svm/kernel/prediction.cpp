#include "svm/kernel/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "svm/core/parallel.hpp"
#include "svm/core/simd.hpp"
#include "svm/index/index_builder.hpp"

namespace spamsvm::svm {
namespace {

constexpr const char* not_finite = "the kernel overflows on these rows, or the model is damaged";

// Calls use(q, values) with the kernel values of each query q, from several threads at once.
// `may_round` says, from a query's squared norm, whether float32 is exact enough for it.
template <class MayRound, class Use>
void for_each_query(const ColumnIndex& support, const Rows& queries, const Kernel& kernel,
                    std::size_t threads, Interrupt& interrupt, const MayRound& may_round,
                    const Use& use) {
    const auto do_batch = [&](std::size_t first, std::size_t last) {
        const std::size_t width = support.padded_size();
        const std::unique_ptr<double[]> values(new double[(last - first) * width]);  // not zeroed
        std::vector<double> norms;
        std::vector<bool> are_rough;
        std::vector<Row> rows[2];  // the exact ones, and the rough ones
        std::vector<double*> results[2];
        for (std::size_t q = first; q < last; ++q) {
            norms.push_back(queries[q].squared_norm());
            const bool is_rough = support.is_wide(queries[q]) && may_round(norms.back());
            are_rough.push_back(is_rough);
            rows[is_rough].push_back(queries[q]);
            results[is_rough].push_back(values.get() + (q - first) * width);
        }
        if (!rows[0].empty()) support.multiply(rows[0], results[0], 1);
        if (!rows[1].empty()) support.multiply_roughly(rows[1], results[1]);
        for (std::size_t k = 0; k < norms.size(); ++k) {
            double* const own = values.get() + k * width;
            const auto apply = are_rough[k] ? &Kernel::apply_roughly : &Kernel::apply;
            (kernel.*apply)(own, norms[k], support.squared_norms(), own);
            use(first + k, own);
        }
    };
    // So many queries share a trip through the index, in whole teams. Their values take room in
    // the CPU's caches, so more gain only where the trip is long.
    constexpr std::size_t long_row = 400;
    const bool are_long = queries.is_dense() && queries.size() && queries[0].size >= long_row;
    const std::size_t size = are_long ? 84 : 36;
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
                                  std::size_t threads, Interrupt& interrupt, double slack) {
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
    // Each kernel value has its own rounding error, so they add up as a random walk.
    const double rounding =
        std::numeric_limits<float>::epsilon() *
        std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
    const Span<double> norms = support.squared_norms();
    const double largest = norms.empty() ? 0 : *std::max_element(norms.begin(), norms.end());
    const auto may_round = [&](double norm) {
        const bool fits = std::max(norm, largest) < 1e30 && std::min(norm, largest) > 1e-24;
        return fits && rounding * kernel.sensitivity(norm, largest) < slack;
    };
    for_each_query(support, queries, kernel, threads, interrupt, may_round, score);
    require(all_finite(scores), not_finite);
    return scores;
}

std::vector<double> kernel_values(const ColumnIndex& support, const Rows& queries,
                                  const Kernel& kernel, std::size_t threads, Interrupt& interrupt) {
    std::vector<double> matrix(queries.size() * support.size());
    const auto keep = [&](std::size_t q, const double* values) {
        std::copy_n(values, support.size(), matrix.data() + q * support.size());
    };
    for_each_query(
        support, queries, kernel, threads, interrupt, [](double) { return false; }, keep);
    require(all_finite(matrix), not_finite);
    return matrix;
}

}  // namespace spamsvm::svm
