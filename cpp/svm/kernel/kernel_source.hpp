#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "svm/kernel/dense_kernel.hpp"
#include "svm/kernel/row_groups.hpp"
#include "svm/kernel/training_kernel.hpp"

namespace spamsvm::svm {

// When SMO stops: at this violation of the optimality conditions, or after this many steps.
struct Stopping {
    double tolerance = 1e-3;
    std::size_t max_iterations = 10'000'000;
};

// The size of a cache, which must be positive, in bytes.
std::size_t to_bytes(double megabytes);

// Gives a machine the kernel matrix of its training rows, and keeps the cache from fit to fit.
//
// Many dense rows go to the DenseKernel, in float32. Where the rounding of that could have moved a
// score by more than the tolerance, the fit goes on with the TrainingKernel, in float64, which all
// other rows get from the start.
class KernelSource {
public:
    // The training rows are those of the chosen groups, in that order.
    KernelSource(RowGroups& rows, std::vector<std::size_t> groups, std::size_t cache_bytes,
                 std::size_t threads);

    std::size_t size() const { return size_; }

    // Returns solve(matrix, stopping, start), which is a fit with `coefficients`, `converged` and
    // `iterations`.
    template <class Solve>
    auto fit(const Kernel& kernel, Stopping stopping, Span<double> start, Interrupt& interrupt,
             const Solve& solve) {
        decltype(solve(std::declval<KernelRows&>(), stopping, start)) rough;
        if (RoundedValues* const values = rounded(kernel, stopping.tolerance)) {
            try {
                DenseKernel matrix(*values, interrupt);
                rough = solve(matrix, stopping, start);
                const double error = values->error_of(rough.coefficients);
                if (error <= stopping.tolerance || !rough.converged) return rough;
                start = rough.coefficients;
                stopping.max_iterations -= rough.iterations;
            } catch (const std::invalid_argument&) {
                // A refusal, such as for want of a margin, stands only if float64 confirms it.
            }
        }
        TrainingKernel matrix(exact(interrupt), kernel, interrupt);
        auto fit = solve(matrix, stopping, start);
        fit.iterations += rough.iterations;
        return fit;
    }

private:
    RoundedValues* rounded(const Kernel& kernel, double tolerance);
    DotProducts& exact(Interrupt& interrupt);

    RowGroups& rows_;
    std::vector<std::size_t> groups_;
    std::size_t size_ = 0, cache_bytes_, threads_;
    std::optional<RoundedValues> rounded_;  // At most one of the two exists, and has the cache.
    std::optional<DotProducts> exact_;
};

}  // namespace spamsvm::svm
