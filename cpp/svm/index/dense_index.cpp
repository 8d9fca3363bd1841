#include "svm/index/dense_index.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "svm/core/simd.hpp"

namespace spamsvm::svm {
namespace {

// The sums of two vectors' worth of rows with a team of queries fill twelve vector registers.
constexpr std::size_t panel_rows = 16, team_size = 6;

// A run of panels stays in the CPU's second cache while every team goes through it.
constexpr std::size_t run_bytes = 128 << 10;

// Two vectors cover one panel, or with the widest ones, two panels.
template <std::size_t bytes>
SPAMSVM_INLINE inline void multiply_panels(const float* panel, const float* team,
                                           std::size_t columns, float* const* results,
                                           std::size_t first_row) {
    using Vector = std::conditional_t<bytes == sizeof(WideFloats), WideFloats, Floats>;
    constexpr std::size_t width = bytes / sizeof(float);
    const std::size_t second = width < panel_rows ? width : panel_rows * columns;
    Vector low[team_size] = {}, high[team_size] = {};
    for (std::size_t j = 0; j < columns; ++j, panel += panel_rows, team += team_size) {
        const auto low_rows = load<Vector>(panel), high_rows = load<Vector>(panel + second);
#pragma GCC unroll 6
        for (std::size_t q = 0; q < team_size; ++q) {
            low[q] += team[q] * low_rows;
            high[q] += team[q] * high_rows;
        }
    }
#pragma GCC unroll 6
    for (std::size_t q = 0; q < team_size; ++q) {
        if (results[q] == nullptr) continue;
        // Copies, since a sum whose address is taken is kept in memory, at twice the time.
        store(results[q] + first_row, Vector{low[q]});
        store(results[q] + first_row + width, Vector{high[q]});
    }
}

// Lays vector number `k` among others, in bundles of `width` that are stored column by column.
void interleave(Span<float> vector, std::size_t k, std::size_t width, float* bundles) {
    float* const first = bundles + k / width * width * vector.size() + k % width;
    for (std::size_t j = 0; j < vector.size(); ++j) first[j * width] = vector[j];
}

}  // namespace

DenseIndex::DenseIndex(Span<Row> rows, std::vector<float> origin)
    : size_(rows.size()),
      origin_(std::move(origin)),
      norms_(padded(size_, panel_rows)),
      panels_(padded_size() * origin_.size()) {
    std::vector<float> shifted(origin_.size());
    for (std::size_t i = 0; i < padded_size(); ++i) {
        i < size_ ? shift(rows[i], shifted.data()) : shifted.assign(shifted.size(), 0);
        norms_[i] = Row{nullptr, shifted.data(), shifted.size()}.squared_norm();
        interleave(shifted, i, panel_rows, panels_.data());
    }
}

void DenseIndex::shift(Row row, float* shifted) const {
    for (std::size_t j = 0; j < origin_.size(); ++j) shifted[j] = row.values[j] - origin_[j];
}

void DenseIndex::multiply(Span<Row> queries, Span<float*> results) const {
    const std::size_t columns = origin_.size();
    std::vector<float*> targets(results.begin(), results.end());
    targets.resize(padded(queries.size(), team_size), nullptr);
    std::vector<float> teams(targets.size() * columns), shifted(columns);
    for (std::size_t q = 0; q < queries.size(); ++q) {
        shift(queries[q], shifted.data());
        interleave(shifted, q, team_size, teams.data());
    }
    const std::size_t run = padded(run_bytes / (columns * sizeof(float)) + 1, 2 * panel_rows);
    const float* const panels = panels_.view().data();
    with_widest_vectors([&](auto bytes) SPAMSVM_INLINE {
        constexpr std::size_t step = 2 * bytes / sizeof(float);
        for (std::size_t first = 0; first < padded_size(); first += run) {
            const std::size_t last = std::min(first + run, padded_size());
            for (std::size_t q = 0; q < targets.size(); q += team_size) {
                const float* const team = &teams[q * columns];
                std::size_t i = first;
                for (; i + step <= last; i += step)
                    multiply_panels<bytes>(panels + i * columns, team, columns, &targets[q], i);
                if (i < last)
                    multiply_panels<32>(panels + i * columns, team, columns, &targets[q], i);
            }
        }
    });
}

}  // namespace spamsvm::svm
