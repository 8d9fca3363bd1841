// The hinge-loss problem of linear.hpp, for rows of length 1 that are too many to copy.
//
// It takes the same steps, but makes no Subproblem and no PairSteps. It also spares the last pass
// over all rows, which would only confirm the result, if the one before was within `close_enough`.
#pragma once

#include "svm/linear/linear.hpp"
#include "svm/linear/linear_dual.hpp"
#include "svm/linear/linear_momentum.hpp"

namespace spamsvm::svm {

// A row is its number. The plane is the one that goes with the coefficients `start`.
template <class Plane>
class InPlaceSolver {
public:
    InPlaceSolver(Plane plane, Labels labels, const LinearSettings& settings, Span<double> start,
                  Interrupt& interrupt)
        : settings_(settings),
          interrupt_(interrupt),
          random_(settings.seed),
          rows_(labels.signs.size()),
          dual_{std::move(plane), {}} {
        const double curvature = 1 + dual_.plane.squared_bias_scale;
        for (std::size_t i = 0; i < rows_; ++i) {
            const double given = start.empty() ? 0 : start[i], sign = labels.signs[i];
            const double alpha = std::clamp(given * sign, 0.0, labels.costs[i]);
            dual_.plane.add(i, alpha * sign - given);
            if (labels.costs[i] > 0)
                dual_.coordinates.push_back({i, i, sign, labels.costs[i], 0, curvature, -1, alpha});
        }
    }

    // Returns whether it converged.
    bool solve() {
        while (passes_ < settings_.max_passes) {
            const double spread = pass(dual_.coordinates.size());
            if (spread <= settings_.tolerance) return true;
            descend(spread);
            if (spread <= close_enough * settings_.tolerance) return passes_ < settings_.max_passes;
        }
        return false;
    }

    Plane& plane() { return dual_.plane; }

    std::vector<double> coefficients() const {  // a_i y_i
        std::vector<double> found(rows_);
        for (const auto& c : dual_.coordinates) found[c.origin] = c.alpha * c.sign;
        return found;
    }

private:
    static constexpr double close_enough = 4;  // times the tolerance

    double pass(std::size_t count) {
        ++passes_;
        return dual_.pass(count, settings_.tolerance / 20, random_, interrupt_);
    }

    // Works on the rows that are not settled at a bound.
    void descend(double spread) {
        const double goal = std::max(settings_.tolerance, spread * progress_per_round);
        std::size_t active = dual_.shrink(dual_.coordinates.size(), spread * settling_pressure);
        Momentum momentum(dual_);
        while (passes_ < settings_.max_passes && (spread = pass(active)) > goal) {
            momentum.extrapolate(active);
            active = dual_.shrink(active, spread * settling_pressure);
        }
    }

    const LinearSettings& settings_;
    Interrupt& interrupt_;
    std::mt19937_64 random_;
    std::size_t rows_, passes_ = 0;
    DualOf<Plane, std::size_t> dual_;
};

}  // namespace spamsvm::svm
