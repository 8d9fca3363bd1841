#include "svm/linear/linear.hpp"

#include "svm/linear/linear_dual.hpp"
#include "svm/linear/linear_momentum.hpp"
#include "svm/linear/linear_pairs.hpp"
#include "svm/linear/linear_subproblem.hpp"
#include "svm/linear/newton.hpp"

namespace spamsvm::svm {
namespace {

constexpr std::size_t most_visits_per_row = 100;  // in a round

// A block of pair steps costs about 400 visits of a coordinate.
constexpr std::size_t block_size = 24;
constexpr std::size_t visits_per_block = 2000;

// Alternates passes over all rows with many passes over those that are not settled at a bound.
template <class Weight>
class Solver {
public:
    Solver(const Rows& rows, Labels labels, const LinearSettings& settings,
           const LinearStart& start, Interrupt& interrupt)
        : settings_(settings), interrupt_(interrupt), random_(settings.seed), rows_(rows.size()) {
        const bool weights_given = !start.weights.empty();
        Hyperplane<Weight>& plane = whole_.plane;
        plane.weights.assign(start.weights.begin(), start.weights.end());
        plane.weights.resize(rows.columns());
        plane.bias = weights_given ? start.bias : 0;
        plane.squared_bias_scale = settings.bias_scale * settings.bias_scale;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const double given = start.coefficients.empty() ? 0 : start.coefficients[i];
            double allowed = 0;
            if (labels.costs[i] > 0) {
                Coordinate c = make_coordinate(rows[i], i, labels.signs[i], labels.costs[i]);
                c.alpha = std::clamp(given * c.sign, 0.0, c.upper);
                allowed = c.alpha * c.sign;
                whole_.coordinates.push_back(c);
            }
            plane.add(rows[i], weights_given ? allowed - given : allowed);
            if (i % 256 == 0) interrupt_.poll();
        }
    }

    LinearFit<Weight> solve() && {
        const std::size_t size = whole_.coordinates.size();
        bool converged = false;
        while (!converged && passes_ < settings_.max_passes) {
            const double spread = pass(whole_, size);
            converged = spread <= settings_.tolerance;
            if (converged) break;
            Subproblem<Weight> part(whole_, whole_.shrink(size, spread * settling_pressure));
            descend(part.dual(), std::max(settings_.tolerance / 2, spread * progress_per_round));
            part.commit();
        }
        std::vector<double> coefficients(rows_);
        for (const Coordinate& c : whole_.coordinates) coefficients[c.origin] = c.alpha * c.sign;
        return {std::move(whole_.plane.weights), whole_.plane.bias, std::move(coefficients),
                converged, passes_};
    }

private:
    Coordinate make_coordinate(Row row, std::size_t origin, double sign, double cost) const {
        const bool hinge = settings_.loss == Loss::hinge;
        const double diagonal = hinge ? 0 : 0.5 / cost;
        const double curvature = row.squared_norm() + whole_.plane.squared_bias_scale + diagonal;
        return {row, origin, sign, hinge ? cost : infinity, diagonal, curvature};
    }

    double negligible() const { return settings_.tolerance / 20; }

    double pass(LinearDual<Weight>& dual, std::size_t count) {
        ++passes_;
        return dual.pass(count, negligible(), random_, interrupt_);
    }

    // Stops at the goal, or when it is high time to look at the other rows again.
    void descend(LinearDual<Weight>& dual, double goal) {
        Momentum momentum(dual);
        PairSteps<Weight> pairs(dual.plane);
        const std::size_t most_visits = most_visits_per_row * whole_.coordinates.size();
        std::size_t active = dual.coordinates.size(), visits = 0, pairs_due = visits_per_block;
        while (visits < most_visits && passes_ < settings_.max_passes) {
            const double spread = pass(dual, active);
            if (spread <= goal) break;
            visits += active;
            if (visits >= pairs_due) {
                const std::vector<Coordinate*> block = momentum.fastest(active, block_size);
                pairs.optimise(block, negligible());
                for (Coordinate* c : block) momentum.halt(*c);
                pairs_due = visits + visits_per_block;
            }
            momentum.extrapolate(active);
            active = dual.shrink(active, spread * settling_pressure);
        }
    }

    const LinearSettings& settings_;
    Interrupt& interrupt_;
    std::mt19937_64 random_;
    std::size_t rows_;
    std::size_t passes_ = 0;
    LinearDual<Weight> whole_;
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
    require(
        all_finite(start.coefficients) && all_finite(start.weights) && std::isfinite(start.bias),
        "the start must be finite");
    if (!settings.primal) return Solver<Weight>(rows, labels, settings, start, interrupt).solve();
    require(settings.loss == Loss::squared_hinge, "the primal solver needs the squared hinge");
    LinearFit<double> fit = fit_by_newton(rows, labels, settings, start, interrupt);
    return {{fit.weights.begin(), fit.weights.end()},
            fit.bias,
            std::move(fit.coefficients),
            fit.converged,
            fit.passes};
}

template <class Weight>
std::vector<double> linear_scores(const Rows& rows, Span<Weight> weights, double bias) {
    require(weights.size() == rows.columns(), "there must be one weight for each column");
    std::vector<double> scores(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) scores[i] = dot(rows[i], weights.data()) + bias;
    return scores;
}

template LinearFit<float> fit_linear(const Rows&, Labels, const LinearSettings&, const LinearStart&,
                                     Interrupt&);
template LinearFit<double> fit_linear(const Rows&, Labels, const LinearSettings&,
                                      const LinearStart&, Interrupt&);
template std::vector<double> linear_scores(const Rows&, Span<float>, double);
template std::vector<double> linear_scores(const Rows&, Span<double>, double);

}  // namespace spamsvm::svm
