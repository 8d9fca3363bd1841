#include "svm/linear/newton.hpp"

#include <algorithm>
#include <cmath>

#include "svm/linear/newton_system.hpp"

namespace spamsvm::svm {
namespace {

constexpr const char* overflow = "the scores overflow: scale the data or lower C";

class Primal {
public:
    Primal(ExtendedRows rows, Labels labels, Interrupt& interrupt)
        : rows_(rows),
          labels_(labels),
          interrupt_(interrupt),
          weights_(rows.columns()),
          slacks_(rows.size(), 1) {}

    Vector gradient() const {
        Vector gradient = weights_;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            if (i % 1024 == 0) interrupt_.poll();
            if (curvature(i) != 0) rows_.add(i, -coefficient(i), gradient);
        }
        return gradient;
    }

    Vector curvatures() const {
        Vector all(rows_.size());
        for (std::size_t i = 0; i < all.size(); ++i) all[i] = curvature(i);
        return all;
    }

    // Goes to the minimum along this direction, and returns the most that a score moved.
    double descend(const Vector& direction) {
        const Vector gains = gains_along(direction);
        const double distance = best_distance(direction, gains);
        require(std::isfinite(distance), overflow);
        double largest = 0;
        for (std::size_t i = 0; i < gains.size(); ++i) {
            slacks_[i] -= distance * gains[i];
            largest = std::max(largest, std::abs(distance * gains[i]));
        }
        for (std::size_t j = 0; j < weights_.size(); ++j) weights_[j] += distance * direction[j];
        return largest;
    }

    LinearFit<double> result(bool converged, std::size_t steps) const {
        Vector coefficients(rows_.size());
        for (std::size_t i = 0; i < rows_.size(); ++i) coefficients[i] = coefficient(i);
        return {Vector(weights_.begin(), weights_.end() - 1), weights_.back() * rows_.constant,
                std::move(coefficients), converged, steps};
    }

private:
    double curvature(std::size_t i) const { return slacks_[i] > 0 ? 2 * labels_.costs[i] : 0; }
    double coefficient(std::size_t i) const { return curvature(i) * slacks_[i] * labels_.signs[i]; }

    // How fast each slack falls.
    Vector gains_along(const Vector& direction) const {
        Vector gains(rows_.size());
        for (std::size_t i = 0; i < gains.size(); ++i) {
            if (i % 1024 == 0) interrupt_.poll();
            if (labels_.costs[i] > 0) gains[i] = labels_.signs[i] * rows_.dot(i, direction);
        }
        return gains;
    }

    // The objective's slope along the line is piecewise linear and rising. Newton's method finds
    // its zero, and halves the bracket whenever it would leave it.
    double best_distance(const Vector& direction, const Vector& gains) const {
        const double along = inner(weights_, direction), squared = inner(direction, direction);
        if (squared == 0) return 0;
        double distance = 1, low = 0, high = infinity;
        for (int round = 0; round < 60; ++round) {
            double slope = along + distance * squared, bend = squared;
            for (std::size_t i = 0; i < gains.size(); ++i) {
                const double slack = slacks_[i] - distance * gains[i];
                const double pull = double(slack > 0) * 2 * labels_.costs[i] * gains[i];
                slope -= pull * slack;
                bend += pull * gains[i];
            }
            const double next = distance - slope / bend;
            if (!(std::abs(next - distance) > 1e-6 * distance)) return next;
            (slope < 0 ? low : high) = distance;
            distance = next > low && next < high ? next : (low + high) / 2;
        }
        return low;
    }

    ExtendedRows rows_;
    Labels labels_;
    Interrupt& interrupt_;
    Vector weights_;  // v
    Vector slacks_;   // s, negative for a row that is clear of the margin
};

double smaller_class_share(Labels labels) {
    double positives = 0, all = 0;
    for (std::size_t i = 0; i < labels.signs.size(); ++i) {
        all += labels.costs[i] > 0;
        positives += labels.costs[i] > 0 && labels.signs[i] > 0;
    }
    return std::max(1.0, std::min(positives, all - positives)) / std::max(1.0, all);
}

double length(const Vector& gradient) {
    const double squared = inner(gradient, gradient);
    require(std::isfinite(squared), overflow);
    return std::sqrt(squared);
}

}  // namespace

LinearFit<double> fit_by_newton(const Rows& rows, Labels labels, const LinearSettings& settings,
                                const LinearStart& start, Interrupt& interrupt) {
    const ExtendedRows extended{rows, settings.bias_scale};
    Primal primal(extended, labels, interrupt);
    Vector gradient = primal.gradient();
    const double goal = settings.tolerance * smaller_class_share(labels) * length(gradient);
    if (goal == 0) return primal.result(true, 0);
    if (!start.weights.empty()) {
        Vector toward(start.weights.begin(), start.weights.end());
        toward.push_back(settings.bias_scale > 0 ? start.bias / settings.bias_scale : 0);
        primal.descend(toward);
        gradient = primal.gradient();
    }
    NewtonSystem system(extended, interrupt);
    std::size_t steps = 0;
    bool converged = false;
    for (bool stalled = false; !converged && !stalled && steps < settings.max_passes; ++steps) {
        const double moved = primal.descend(system.direction(primal.curvatures(), gradient));
        gradient = primal.gradient();
        converged = length(gradient) <= goal && moved <= settings.tolerance;
        stalled = moved <= std::numeric_limits<double>::epsilon();
    }
    return primal.result(converged, steps);
}

}  // namespace spamsvm::svm
