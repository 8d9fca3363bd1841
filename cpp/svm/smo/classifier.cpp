#include "svm/smo/classifier.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "svm/smo/feasible.hpp"
#include "svm/smo/smo.hpp"

namespace spamsvm::svm {
namespace {

constexpr std::size_t positives = 0, negatives = 1;  // the groups of the nu problem

// What stays the same through the stages of one fit.
struct Task {
    KernelRows& kernel;
    Stopping stopping;
    Interrupt& interrupt;
};

Variable bounded(int sign, double cost, double linear, std::size_t group) {
    return {linear, sign > 0 ? 0 : -cost, sign > 0 ? cost : 0, group};
}

double class_cost(Labels labels, int sign) {
    double sum = 0;
    for (std::size_t i = 0; i < labels.signs.size(); ++i) {
        if (labels.signs[i] == sign) sum += labels.costs[i];
    }
    return sum;
}

bool has_both_classes(Labels labels) {
    return class_cost(labels, +1) > 0 && class_cost(labels, -1) > 0;
}

// Fills in the margin and the duality gap, for the soft margin with costs times `cost_scale`.
void measure(KernelFit& fit, Labels labels, double cost_scale) {
    double squared_norm = 0, alpha_sum = 0;
    double reach = 1;  // the least y f(x) among the rows that are allowed no slack
    for (std::size_t i = 0; i < fit.scores.size(); ++i) {
        squared_norm += fit.coefficients[i] * (fit.scores[i] - fit.bias);
        alpha_sum += std::abs(fit.coefficients[i]);
        if (labels.costs[i] == infinity) reach = std::min(reach, labels.signs[i] * fit.scores[i]);
    }
    fit.margin = squared_norm > 0 ? 2 / std::sqrt(squared_norm) : infinity;

    // f / reach is feasible, so its objective bounds the optimum from above.
    double primal = reach > 0 ? squared_norm / (2 * reach * reach) : infinity;
    for (std::size_t i = 0; i < fit.scores.size() && reach > 0; ++i) {
        const double slack = 1 - labels.signs[i] * fit.scores[i] / reach;
        if (slack > 0 && labels.costs[i] < infinity) primal += cost_scale * labels.costs[i] * slack;
    }
    fit.duality_gap = std::max(0.0, primal - (alpha_sum - squared_norm / 2));
}

// The nu problem, with each class's alphas summing to `total`. Empty if it finds no margin.
std::optional<KernelFit> fit_with_total(const Task& task, Labels labels, double total,
                                        double tolerance, Span<double> start) {
    Problem problem;
    for (std::size_t i = 0; i < labels.signs.size(); ++i) {
        const int sign = labels.signs[i];
        problem.push_back(bounded(sign, labels.costs[i], 0, sign > 0 ? positives : negatives));
    }
    Smo smo(problem, start_with_total(start, labels, total), task.kernel, task.interrupt);

    double scale = 0;  // how large a score can be
    for (std::size_t i = 0; i < problem.size(); ++i) {
        if (labels.costs[i] == 0) continue;
        const double own = total * task.kernel.diagonal(i);
        scale = std::max({scale, std::abs(own), std::abs(smo.gradient()[i])});
    }

    // The margin lies at +rho and -rho, and the tolerance is relative to that. But rho is known
    // only as well as the problem is solved, so the two are refined in turn.
    KernelFit fit;
    const double least_rho = task.kernel.resolution() * scale;  // Any less counts as no margin.
    double rho = 0;
    for (double goal = scale;;) {
        fit.converged = smo.run(goal, task.stopping.max_iterations);
        rho = (smo.level(positives) - smo.level(negatives)) / 2;
        if (!fit.converged || goal <= tolerance * rho || rho + goal <= least_rho) break;
        goal = rho > goal ? 0.9 * tolerance * rho : goal / 10;
    }
    if (rho <= least_rho) return std::nullopt;

    fit.bias = -(smo.level(positives) + smo.level(negatives)) / 2 / rho;
    for (const double value : smo.values()) fit.coefficients.push_back(value / rho);
    for (const double slope : smo.gradient()) fit.scores.push_back(slope / rho + fit.bias);
    fit.iterations = smo.iterations();
    measure(fit, labels, 1 / rho);
    return fit;
}

KernelFit fit_nu(const Task& task, Labels labels, double nu, Span<double> start) {
    require(nu > 0 && nu <= 1, "nu must be above 0 and at most 1");
    const double positive = class_cost(labels, +1), negative = class_cost(labels, -1);
    require(std::isfinite(positive + negative), "nu needs finite costs");
    const double largest = 2 * std::min(positive, negative) / (positive + negative);
    if (nu > largest * (1 + 1e-12)) {
        std::ostringstream complaint;  // It rounds down, so that the value it names is feasible.
        const double unit = std::pow(10, std::floor(std::log10(largest)) - 3);
        complaint << "nu=" << nu << " is infeasible for classes of these sizes: the largest "
                  << "feasible nu is " << std::floor(largest / unit + 1e-10) * unit;
        throw std::invalid_argument(complaint.str());
    }
    const double total = std::min(nu, largest) * (positive + negative) / 2;
    auto fit = fit_with_total(task, labels, total, task.stopping.tolerance, start);
    require(fit.has_value(), "found no margin: the classes overlap too much; raise nu");
    return std::move(*fit);
}

KernelFit fit_soft_margin(const Task& task, Labels labels, Span<double> start, std::size_t spent) {
    Problem problem;
    for (std::size_t i = 0; i < labels.signs.size(); ++i) {
        problem.push_back(bounded(labels.signs[i], labels.costs[i], -labels.signs[i], 0));
    }
    Smo smo(std::move(problem), balanced_start(start, labels), task.kernel, task.interrupt);

    KernelFit fit;
    fit.converged = smo.run(task.stopping.tolerance, task.stopping.max_iterations - spent);
    fit.iterations = spent + smo.iterations();
    fit.coefficients = smo.values();
    fit.bias = -smo.level(0);
    for (std::size_t i = 0; i < labels.signs.size(); ++i) {
        fit.scores.push_back(smo.gradient()[i] + labels.signs[i] + fit.bias);
    }
    measure(fit, labels, 1);
    return fit;
}

KernelFit fit_with_costs(const Task& task, Labels labels, Span<double> start) {
    std::vector<double> hard_costs;
    for (const double cost : labels.costs) hard_costs.push_back(cost == infinity ? cost : 0);
    const Labels hard{labels.signs, hard_costs};
    if (!has_both_classes(hard)) return fit_soft_margin(task, labels, start, 0);

    constexpr double enough_to_separate = 0.5;
    const auto nearest = fit_with_total(task, hard, 1, enough_to_separate, start);
    require(nearest && std::isfinite(nearest->duality_gap),
            "found no hard margin: the classes are not separable with this kernel, or too "
            "narrowly for max_iter; use a finite C");
    return fit_soft_margin(task, labels, nearest->coefficients, nearest->iterations);
}

}  // namespace

KernelFit fit_kernel(KernelSource& source, const Kernel& kernel, Labels labels,
                     const KernelSettings& settings, Span<double> start, Interrupt& interrupt) {
    labels.check(source.size());
    require(has_both_classes(labels), "fitting needs rows of both signs with costs above 0");
    require(start.empty() || start.size() == source.size(),
            "start needs one coefficient for each row");
    require(all_finite(start), "the start must be finite");
    const auto solve = [&](KernelRows& rows, Stopping stopping, Span<double> from) {
        const Task task{rows, stopping, interrupt};
        return settings.nu ? fit_nu(task, labels, *settings.nu, from)
                           : fit_with_costs(task, labels, from);
    };
    return source.fit(kernel, settings.stopping, start, interrupt, solve);
}

}  // namespace spamsvm::svm
