#include "svm/smo/dual.hpp"

#include "svm/kernel/repeated_kernel.hpp"
#include "svm/smo/smo.hpp"

namespace spamsvm::svm {
namespace {

Problem checked(const Dual& dual, std::size_t rows) {
    const std::size_t size = dual.linear.size();
    require(size > 0 && rows > 0 && size % rows == 0,
            "each row needs the same number of variables");
    require(dual.lower.size() == size && dual.upper.size() == size && dual.groups.size() == size &&
                dual.start.size() == size,
            "each variable needs a linear term, two bounds, a group and a start");
    require(all_finite(dual.linear) && all_finite(dual.lower) && all_finite(dual.upper),
            "the linear terms and the bounds must be finite");
    Problem problem;
    for (std::size_t v = 0; v < size; ++v) {
        const auto group = static_cast<std::size_t>(dual.groups[v]);
        require(group < max_groups, "groups must be 0 or 1");
        require(dual.lower[v] <= dual.start[v] && dual.start[v] <= dual.upper[v],
                "the start must lie within the bounds");
        problem.push_back({dual.linear[v], dual.lower[v], dual.upper[v], group});
    }
    return problem;
}

}  // namespace

DualFit solve_dual(KernelSource& source, const Kernel& kernel, const Dual& dual, Stopping stopping,
                   Interrupt& interrupt) {
    const Problem problem = checked(dual, source.size());
    const auto solve = [&](KernelRows& rows, Stopping stop, Span<double> start) {
        RepeatedKernel matrix(rows, source.size());
        Smo smo(problem, {start.begin(), start.end()}, matrix, interrupt);
        const bool converged = smo.run(stop.tolerance, stop.max_iterations);
        return DualFit{smo.values(),
                       smo.gradient(),
                       {smo.level(0), smo.level(1)},
                       converged,
                       smo.iterations()};
    };
    return source.fit(kernel, stopping, dual.start, interrupt, solve);
}

}  // namespace spamsvm::svm
