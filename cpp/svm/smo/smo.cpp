#include "svm/smo/smo.hpp"

#include <cmath>
#include <utility>

#include "svm/core/rows.hpp"
#include "svm/smo/working_set.hpp"

namespace spamsvm::svm {
namespace {

constexpr std::size_t shrinking_period = 100;

// A descent that takes this many steps for each variable pauses to review what it set aside.
// The wait doubles after that.
constexpr std::size_t review_period = 20;

// A working set is solved until its violation is this share of what it was. The variables outside
// it would undo anything finer.
constexpr double progress_per_working_set = 0.5;

// New rows are computed once the violation among the ready ones is this share of the whole.
constexpr double least_ready_violation = 0.2;

}  // namespace

Smo::Smo(Problem problem, std::vector<double> start, KernelRows& kernel, Interrupt& interrupt)
    : problem_(std::move(problem)), kernel_(kernel), interrupt_(interrupt), values_(start.size()) {
    for (std::size_t i = 0; i < problem_.size(); ++i) {
        gradient_.push_back(problem_[i].linear);
        if (problem_[i].lower < problem_[i].upper) movable_.push_back(i);
    }
    move_to(start);
}

bool Smo::run(double tolerance, std::size_t max_iterations) {
    const std::size_t limit = kernel_.focus_limit();
    const bool all_at_once = movable_.size() <= limit;
    WorkingSet working_set;
    for (bool stalled = false;;) {
        if (violation_among(movable_) <= tolerance) return true;
        if (stalled || iterations_ >= max_iterations) return false;
        const std::vector<std::size_t> candidates =
            all_at_once ? movable_ : worth_trying(tolerance);
        ActiveSet active(problem_,
                         working_set.next(problem_, candidates, values_, gradient_, limit), values_,
                         gradient_, kernel_);
        const double goal =
            all_at_once ? tolerance
                        : std::max(tolerance / 2, active.violation() * progress_per_working_set);
        const std::size_t allowance =
            std::max(review_period * active.size(), all_at_once ? iterations_ : 0);
        stalled = !descend(std::move(active), goal,
                           iterations_ + std::min(allowance, max_iterations - iterations_));
    }
}

// Computing rows takes most of the time. So the solver keeps to the variables whose rows are ready,
// for as long as there is enough to gain among them.
std::vector<std::size_t> Smo::worth_trying(double tolerance) const {
    std::vector<std::size_t> ready;
    for (const std::size_t i : movable_) {
        if (kernel_.ready(i)) ready.push_back(i);
    }
    const double enough = std::max(tolerance, violation_among(movable_) * least_ready_violation);
    return violation_among(ready) > enough ? ready : movable_;
}

double Smo::violation_among(Span<std::size_t> variables) const {
    double worst = 0;
    for (std::size_t group = 0; group < max_groups; ++group) {
        const auto [lowest, highest] = extremes(variables, group);
        worst = std::max(worst, highest - lowest);
    }
    return worst;
}

// The lowest gradient among the group's variables that can rise, and the highest that can fall.
std::pair<double, double> Smo::extremes(Span<std::size_t> variables, std::size_t group) const {
    double lowest = infinity, highest = -infinity;
    for (const std::size_t i : variables) {
        if (problem_[i].group != group) continue;
        if (values_[i] < problem_[i].upper) lowest = std::min(lowest, gradient_[i]);
        if (values_[i] > problem_[i].lower) highest = std::max(highest, gradient_[i]);
    }
    return {lowest, highest};
}

// Takes steps on an ever smaller active set. False if rounding stopped them.
bool Smo::descend(ActiveSet active, double tolerance, std::size_t max_iterations) {
    std::vector<double> values = values_, gradient = gradient_;
    // While no variable is set aside, the steps themselves keep the whole gradient.
    const auto save = [&] {
        active.copy_out(values, gradient);
        if (active.size() < problem_.size()) return;
        values_ = values;
        gradient_ = gradient;
    };
    bool moving = true;
    for (std::size_t steps = 1; moving && iterations_ < max_iterations; ++steps) {
        moving = active.step();
        ++iterations_;
        if (active.violation() <= tolerance) break;
        if (steps % 16 == 0) interrupt_.poll();
        if (steps % shrinking_period != 0) continue;
        // A new focus empties the kernel's cache, so it has to be worth it.
        const std::vector<std::size_t> kept = active.unsettled();
        if (kept.size() > active.size() * 4 / 5) continue;
        save();
        active = ActiveSet(problem_, kept, values, gradient, kernel_);
    }
    save();
    move_to(values);
    return moving;
}

void Smo::move_to(const std::vector<double>& values) {
    std::vector<double> changes(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) changes[i] = values[i] - values_[i];
    kernel_.add_product(changes, gradient_.data());
    values_ = values;
    require(all_finite(gradient_), "the scores overflow: scale the data or lower C");
}

double Smo::level(std::size_t group) const {
    double free_sum = 0, free_count = 0;
    for (const std::size_t i : movable_) {
        const Variable& variable = problem_[i];
        if (variable.group == group && values_[i] > variable.lower && values_[i] < variable.upper) {
            free_sum += gradient_[i];
            ++free_count;
        }
    }
    if (free_count > 0) return free_sum / free_count;
    // With every variable at a bound, any level between the extremes is optimal.
    const auto [lowest, highest] = extremes(movable_, group);
    if (std::isinf(lowest)) return highest;
    if (std::isinf(highest)) return lowest;
    return (lowest + highest) / 2;
}

}  // namespace spamsvm::svm
