#include "svm/linear.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace spamsvm::svm {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Short runs of independent products keep many loads of w in flight; their total is a double.
template <class Weight>
double dot(Row row, const Weight* weights) {
    const auto term = [&](std::size_t k) { return weights[row.indices[k]] * row.values[k]; };
    const auto four = [&](std::size_t k) {
        return (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3));
    };
    double sum = 0;
    std::size_t k = 0;
    for (; k + 8 <= row.size; k += 8) sum += four(k) + four(k + 4);
    for (; k < row.size; ++k) sum += term(k);
    return sum;
}

template <class Weight>
void add_multiple(Row row, Weight factor, Weight* weights) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < row.size; ++k) weights[row.indices[k]] += factor * row.values[k];
}

// One dual variable, in the terms of the header.
struct Variable {
    Row row;
    std::size_t position;  // of the row
    double sign;           // y
    double upper;          // U
    double diagonal;       // D
    double curvature;      // |x|^2 + B^2 + D
    double alpha = 0;      // a
    double gradient = 0;   // G, as of the last visit
    double violation = 0;  // the size of the projected gradient, as of the last visit
};

template <class Weight>
class CoordinateDescent {
public:
    CoordinateDescent(const Rows& rows, Labels labels, const LinearSettings& settings,
                      const LinearStart& start, Interrupt& interrupt)
        : settings_(settings), interrupt_(interrupt), random_(settings.seed) {
        const bool weights_given = !start.weights.empty();
        fit_.coefficients.resize(rows.size());
        fit_.weights.assign(start.weights.begin(), start.weights.end());
        fit_.weights.resize(rows.columns());
        fit_.bias = weights_given ? start.bias : 0;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const double given = start.coefficients.empty() ? 0 : start.coefficients[i];
            double allowed = 0;
            if (labels.costs[i] > 0) {
                Variable variable = make_variable(rows[i], i, labels.signs[i], labels.costs[i]);
                variable.alpha = std::clamp(given * variable.sign, 0.0, variable.upper);
                allowed = variable.alpha * variable.sign;
                variables_.push_back(variable);
            }
            add_to_weights(rows[i], weights_given ? allowed - given : allowed);
            if (i % 256 == 0) interrupt_.poll();
        }
    }

    LinearFit<Weight> solve() && {
        std::size_t active = variables_.size();
        double goal = 0;
        while (fit_.passes < settings_.max_passes) {
            const bool whole = active == variables_.size();
            const double spread = pass(active);
            ++fit_.passes;
            if (whole && spread <= settings_.tolerance) {
                fit_.converged = true;
                break;
            }
            if (whole) goal = std::max(settings_.tolerance / 2, spread / 100);
            active = spread <= goal ? variables_.size() : shrink(active, spread);
        }
        for (const Variable& v : variables_) fit_.coefficients[v.position] = v.alpha * v.sign;
        return std::move(fit_);
    }

private:
    Variable make_variable(Row row, std::size_t position, double sign, double cost) const {
        const bool hinge = settings_.loss == Loss::hinge;
        const double diagonal = hinge ? 0 : 0.5 / cost;
        const double curvature = row.squared_norm() + squared_bias_scale() + diagonal;
        return {row, position, sign, hinge ? cost : infinity, diagonal, curvature};
    }

    double squared_bias_scale() const { return settings_.bias_scale * settings_.bias_scale; }

    void add_to_weights(Row row, double coefficient) {
        if (coefficient == 0) return;
        add_multiple(row, static_cast<Weight>(coefficient), fit_.weights.data());
        fit_.bias += coefficient * squared_bias_scale();
    }

    // Minimises over one variable, and returns its projected gradient before the step.
    double step(Variable& v) {
        const double score = dot(v.row, fit_.weights.data()) + fit_.bias;
        require(std::isfinite(score), "the scores overflow: scale the data or lower C");
        v.gradient = v.sign * score - 1 + v.diagonal * v.alpha;
        const bool blocked = v.gradient > 0 ? v.alpha == 0 : v.alpha == v.upper;
        v.violation = blocked ? 0 : std::abs(v.gradient);
        if (v.violation == 0) return 0;
        if (v.violation < settings_.tolerance / 10) return v.gradient;  // not worth a write
        // An empty row with no bias has no curvature, and goes to its bound.
        const double alpha = std::clamp(v.alpha - v.gradient / v.curvature, 0.0, v.upper);
        add_to_weights(v.row, (alpha - v.alpha) * v.sign);
        v.alpha = alpha;
        return v.gradient;
    }

    // Visits the first `count` variables in random order; returns the projected gradients' spread.
    double pass(std::size_t count) {
        // Not std::shuffle, whose result differs between standard libraries.
        for (std::size_t k = count; k > 1; --k) {
            std::swap(variables_[k - 1], variables_[random_() % k]);
        }
        double lowest = 0, highest = 0;
        for (std::size_t k = 0; k < count; ++k) {
            if (k % 256 == 0) interrupt_.poll();
            const double projected = step(variables_[k]);
            lowest = std::min(lowest, projected);
            highest = std::max(highest, projected);
        }
        return highest - lowest;
    }

    // Moves to the back the variables that press on a bound, and returns how many remain.
    std::size_t shrink(std::size_t count, double spread) {
        const double limit = spread / 10;
        std::size_t kept = 0;
        for (std::size_t k = 0; k < count; ++k) {
            const Variable& v = variables_[k];
            const bool settled = v.violation == 0 && std::abs(v.gradient) > limit;
            if (!settled) std::swap(variables_[kept++], variables_[k]);
        }
        return kept;
    }

    const LinearSettings& settings_;
    Interrupt& interrupt_;
    std::mt19937_64 random_;
    std::vector<Variable> variables_;  // the active ones first
    LinearFit<Weight> fit_;
};

}  // namespace

template <class Weight>
LinearFit<Weight> fit_linear(const Rows& rows, Labels labels, const LinearSettings& settings,
                             const LinearStart& start, Interrupt& interrupt) {
    labels.check(rows.size());
    require(all_finite(labels.costs), "the linear solver needs finite costs");
    require(settings.tolerance > 0, "tol must be positive");
    require(settings.bias_scale >= 0 && std::isfinite(settings.bias_scale),
            "bias_scale must be finite and not negative");
    require(start.coefficients.empty() || start.coefficients.size() == rows.size(),
            "start needs one coefficient for each row");
    require(start.weights.empty() || start.weights.size() == rows.columns(),
            "start_weights needs one weight for each column");
    require(all_finite(start.coefficients) && all_finite(start.weights) &&
                std::isfinite(start.bias),
            "the start must be finite");
    return CoordinateDescent<Weight>(rows, labels, settings, start, interrupt).solve();
}

template <class Weight>
std::vector<double> linear_scores(const Rows& rows, Span<Weight> weights, double bias) {
    require(weights.size() == rows.columns(), "there must be one weight for each column");
    std::vector<double> scores(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) scores[i] = dot(rows[i], weights.data()) + bias;
    return scores;
}

template LinearFit<float> fit_linear(const Rows&, Labels, const LinearSettings&,
                                     const LinearStart&, Interrupt&);
template LinearFit<double> fit_linear(const Rows&, Labels, const LinearSettings&,
                                      const LinearStart&, Interrupt&);
template std::vector<double> linear_scores(const Rows&, Span<float>, double);
template std::vector<double> linear_scores(const Rows&, Span<double>, double);

}  // namespace spamsvm::svm
