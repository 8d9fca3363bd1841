#include "svm/linear/shared_slack.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "svm/linear/linear_dual.hpp"

namespace spamsvm::svm {
namespace {

// The constraints of one example.
struct Example {
    std::vector<std::size_t> members;
    std::vector<double> gram;  // the dot products of their rows, once they are needed
    bool settled = false;      // its gap was negligible at the last visit
};

class Solver {
public:
    Solver(const Constraints& constraints, Interrupt& interrupt)
        : constraints_(constraints),
          interrupt_(interrupt),
          plane_{std::vector<double>(constraints.rows.columns()), 0, 0},
          coefficients_(constraints.start.begin(), constraints.start.end()),
          scratch_(constraints.rows.columns()) {
        std::map<std::int32_t, Example> by_number;
        for (std::size_t k = 0; k < coefficients_.size(); ++k) {
            by_number[constraints.examples[k]].members.push_back(k);
            plane_.add(constraints.rows[k], coefficients_[k]);
        }
        for (auto& [number, example] : by_number) {
            if (example.members.size() > 1) examples_.push_back(std::move(example));
        }
    }

    SharedSlackFit solve(double goal, std::size_t max_passes) && {
        constexpr std::size_t review_period = 8;  // of the examples that seem settled
        negligible_ = goal / 2 / static_cast<double>(examples_.size() + 1);
        bool review = true;
        for (std::size_t passes = 1; passes <= max_passes; ++passes) {
            const bool reached = pass(review) <= (review ? goal : goal / 2);
            if (reached && review) break;
            review = reached || passes % review_period == 0;
        }
        return {std::move(plane_.weights), std::move(coefficients_)};
    }

private:
    // Returns the sum of the gaps that it met.
    double pass(bool review) {
        shuffle_first(examples_, examples_.size(), random_);
        double gap = 0;
        for (std::size_t i = 0; i < examples_.size(); ++i) {
            if (i % 64 == 0) interrupt_.poll();
            if (review || !examples_[i].settled) gap += visit(examples_[i]);
        }
        require(std::isfinite(gap), "the scores overflow: scale the features or lower C");
        return gap;
    }

    // Returns the example's gap before its steps.
    double visit(Example& example) {
        violations_.clear();
        shares_.clear();
        for (const std::size_t k : example.members) {
            violations_.push_back(constraints_.losses[k] - plane_.score(constraints_.rows[k]));
            shares_.push_back(coefficients_[k]);
        }
        const double largest = *std::max_element(violations_.begin(), violations_.end());
        double gap = 0;
        for (std::size_t m = 0; m < shares_.size(); ++m) {
            gap += shares_[m] * (largest - violations_[m]);
        }
        example.settled = gap <= negligible_;
        if (example.settled) return gap;
        if (example.gram.empty()) example.gram = gram_of(example.members);
        for (std::size_t steps = 1; steps < shares_.size(); ++steps) step(example.gram);
        for (std::size_t m = 0; m < shares_.size(); ++m) {
            const std::size_t k = example.members[m];
            plane_.add(constraints_.rows[k], shares_[m] - coefficients_[k]);
            coefficients_[k] = shares_[m];
        }
        return gap;
    }

    void step(const std::vector<double>& gram) {
        const std::size_t size = shares_.size();
        std::size_t to = 0;
        for (std::size_t m = 0; m < size; ++m) {
            if (violations_[m] > violations_[to]) to = m;
        }
        std::size_t from = to;
        for (std::size_t m = 0; m < size; ++m) {
            if (shares_[m] > 0 && violations_[m] < violations_[from]) from = m;
        }
        if (from == to) return;
        const double *to_dots = &gram[to * size], *from_dots = &gram[from * size];
        const double curvature = to_dots[to] + from_dots[from] - 2 * to_dots[from];
        const double slope = violations_[to] - violations_[from], room = shares_[from];
        const double distance = curvature > 0 ? std::min(slope / curvature, room) : room;
        shares_[to] += distance;
        shares_[from] -= distance;
        for (std::size_t m = 0; m < size; ++m) {
            violations_[m] -= distance * (to_dots[m] - from_dots[m]);
        }
    }

    std::vector<double> gram_of(Span<std::size_t> members) {
        const std::size_t size = members.size();
        std::vector<double> gram(size * size);
        for (std::size_t a = 0; a < size; ++a) {
            const Row row = constraints_.rows[members[a]];
            for (std::size_t e = 0; e < row.size; ++e) scratch_[row.column(e)] = row.values[e];
            for (std::size_t b = 0; b <= a; ++b) {
                const double product = dot(constraints_.rows[members[b]], scratch_.data());
                gram[a * size + b] = gram[b * size + a] = product;
            }
            for (std::size_t e = 0; e < row.size; ++e) scratch_[row.column(e)] = 0;
        }
        return gram;
    }

    const Constraints& constraints_;
    Interrupt& interrupt_;
    std::mt19937_64 random_;
    Hyperplane<double> plane_;
    std::vector<double> coefficients_;
    std::vector<Example> examples_;
    double negligible_ = 0;                    // a gap that is not worth the writes to w
    std::vector<double> violations_, shares_;  // of the example that is being visited
    std::vector<double> scratch_;              // zeros, between uses
};

}  // namespace

SharedSlackFit fit_shared_slack(const Constraints& constraints, double goal, std::size_t max_passes,
                                Interrupt& interrupt) {
    const auto& [rows, losses, examples, start] = constraints;
    require(losses.size() == rows.size() && examples.size() == rows.size() &&
                start.size() == rows.size(),
            "each row needs a loss, an example and a start");
    require(all_finite(losses) && all_finite(start), "the losses and the start must be finite");
    require(std::all_of(start.begin(), start.end(), [](double share) { return share >= 0; }),
            "the start must not be negative");
    return Solver(constraints, interrupt).solve(goal, max_passes);
}

}  // namespace spamsvm::svm
