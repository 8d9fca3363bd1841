#include "svm/kernel/rounded_values.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "svm/core/parallel.hpp"
#include "svm/core/simd.hpp"

namespace spamsvm::svm {
namespace {

constexpr std::size_t least_cached_rows = 64;  // a smaller working set would make no headway

// The relative error of a float32 dot product, and the sizes between which that holds.
constexpr double precision = std::numeric_limits<float>::epsilon();
constexpr double smallest = 1e-30, largest = 1e30;

// Long rows are worked on in pieces of this many values, which fit the CPU's first cache.
constexpr std::size_t piece = 1024;

}  // namespace

RoundedValues::RoundedValues(Gram<DenseIndex> gram, const Kernel& kernel, std::size_t cache_bytes,
                             std::size_t threads)
    : gram_(std::move(gram)),
      kernel_(kernel),
      threads_(threads),
      cache_(size(), gram_.padded_size(),
             std::max(cache_bytes, least_cached_rows * gram_.padded_size() * sizeof(float))) {
    const Span<double> norms = gram_.squared_norms().slice(0, size());
    const double longest = *std::max_element(norms.begin(), norms.end());
    const bool in_range = longest > smallest && longest < largest;
    for (const double norm : norms) {
        diagonal_.push_back(kernel.of_self(norm));
        errors_.push_back(in_range ? precision * kernel.sensitivity(norm, longest) : infinity);
    }
}

void RoundedValues::prepare(Span<std::size_t> rows, Interrupt& interrupt) {
    cache_.fill(rows, [&](Span<std::size_t> missing, Span<float*> results) {
        const std::size_t count = missing.size();
        const std::size_t threads =
            threads_worth(count * size() * (gram_[0].size / 8 + 8), threads_);
        // As many batches for each thread, so that they end together.
        const std::size_t batches = padded((count - 1) / DenseIndex::batch_size + 1, threads);
        parallel_for(batches, threads, [&](std::size_t batch) {
            interrupt.poll();
            const std::size_t first = count * batch / batches, last = count * (batch + 1) / batches;
            gram_.multiply(missing.slice(first, last), results.slice(first, last));
            for (std::size_t k = first; k < last; ++k) apply_kernel(missing[k], results[k]);
        });
    });
}

void RoundedValues::apply_kernel(std::size_t i, float* dots) const {
    const Span<double> norms = gram_.squared_norms();
    vectorised([&]() SPAMSVM_INLINE {
        double values[piece];
        for (std::size_t first = 0; first < norms.size(); first += piece) {
            const std::size_t count = std::min(piece, norms.size() - first);
            std::copy_n(dots + first, count, values);
            kernel_.apply(values, norms[i], norms.slice(first, first + count), values);
            for (std::size_t k = 0; k < count; k += lanes) {
                const Doubles value = load(values + k);
                // Tiny values count as 0, which keeps out slow subnormal numbers.
                const Doubles normal = (value < smallest) & (value > -smallest) ? Doubles{} : value;
                store(dots + first + k, __builtin_convertvector(normal, FourFloats));
            }
        }
    });
    dots[i] = static_cast<float>(diagonal_[i]);
}

void RoundedValues::add_rows(Span<std::size_t> rows, Span<double> weights, double* sums) {
    std::vector<const float*> sources;
    for (const std::size_t i : rows) sources.push_back(row(i));
    const std::size_t threads = threads_worth(rows.size() * size(), threads_);
    parallel_for(threads, threads, [&](std::size_t part) {
        // Parts end at whole pieces, so that no sum depends on the number of threads.
        const std::size_t first = padded(size() * part / threads, piece);
        const std::size_t last = std::min(size(), padded(size() * (part + 1) / threads, piece));
        vectorised([&]() SPAMSVM_INLINE {
            for (std::size_t k = 0; k < rows.size(); ++k) {
                const double weight = weights[rows[k]];
                const float* const values = sources[k];
                for (std::size_t j = first; j < last; ++j) sums[j] += weight * values[j];
            }
        });
    });
}

double RoundedValues::error_of(Span<double> coefficients) const {
    double squares = 0;  // The errors are independent of one another.
    for (std::size_t v = 0; v < coefficients.size(); ++v) {
        squares += std::pow(coefficients[v] * errors_[v % size()], 2);
    }
    return std::sqrt(squares);
}

double RoundedValues::largest_error() const {
    return *std::max_element(errors_.begin(), errors_.end());
}

}  // namespace spamsvm::svm
