#pragma once

#include "svm/linear/linear_dual.hpp"

namespace spamsvm::svm {

// Two rows that are nearly the same can trade their coefficients at almost no change to w, a
// direction that single steps take thousands of passes to follow. This steps along it directly,
// for every pair in a small block: a_i y_i rises by as much as a_j y_j falls.
template <class Weight>
class PairSteps {
public:
    explicit PairSteps(Hyperplane<Weight>& plane) : plane_(plane), scratch_(plane.weights.size()) {}

    void optimise(const std::vector<Coordinate*>& block, double negligible) {
        std::vector<Member> members = gather(block);
        for (int sweep = 0; sweep < sweeps; ++sweep) {
            for (std::size_t i = 0; i < members.size(); ++i) {
                for (std::size_t j = 0; j < i; ++j) step(members, i, j, negligible);
            }
        }
        for (std::size_t i = 0; i < block.size(); ++i) {
            Coordinate& c = *block[i];
            plane_.add(c.row, members[i].value - c.alpha * c.sign);
            c.alpha = std::abs(members[i].value);
        }
    }

private:
    static constexpr int sweeps = 3;

    // A coordinate, in terms of u = a y. A step keeps the sum of the u, and with it the bias.
    struct Member {
        double value, lower, upper, gradient;
        std::vector<double> hessian;
    };

    std::vector<Member> gather(const std::vector<Coordinate*>& block) {
        std::vector<Member> members;
        for (std::size_t i = 0; i < block.size(); ++i) {
            const Coordinate& c = *block[i];
            const double bound = c.sign * c.upper;
            members.push_back({c.sign * c.alpha, std::min(0.0, bound), std::max(0.0, bound),
                               c.sign * c.gradient(plane_), std::vector<double>(block.size())});
            const Row row = c.row;
            for (std::size_t k = 0; k < row.size; ++k) scratch_[row.column(k)] = row.values[k];
            for (std::size_t j = 0; j <= i; ++j) {
                members[i].hessian[j] = members[j].hessian[i] = dot(block[j]->row, scratch_.data());
            }
            for (std::size_t k = 0; k < row.size; ++k) scratch_[row.column(k)] = 0;
            // More than the rounding of these products, so that no step can overshoot.
            members[i].hessian[i] *= 1 + 16 * double{std::numeric_limits<Weight>::epsilon()};
            members[i].hessian[i] += c.diagonal;
        }
        return members;
    }

    static void step(std::vector<Member>& members, std::size_t i, std::size_t j,
                     double negligible) {
        if (members[i].gradient > members[j].gradient) std::swap(i, j);
        Member &riser = members[i], &faller = members[j];
        const double slope = faller.gradient - riser.gradient;
        const double curvature = riser.hessian[i] + faller.hessian[j] - 2 * riser.hessian[j];
        const double room = std::min(riser.upper - riser.value, faller.value - faller.lower);
        if (slope <= negligible || room == 0) return;
        const double distance = curvature > 0 ? std::min(slope / curvature, room) : room;
        riser.value = std::min(riser.value + distance, riser.upper);
        faller.value = std::max(faller.value - distance, faller.lower);
        for (std::size_t k = 0; k < members.size(); ++k) {
            members[k].gradient += distance * (riser.hessian[k] - faller.hessian[k]);
        }
    }

    Hyperplane<Weight>& plane_;
    std::vector<Weight> scratch_;  // zeros, between uses
};

}  // namespace spamsvm::svm
