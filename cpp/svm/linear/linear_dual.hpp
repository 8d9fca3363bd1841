// The state of the linear solver, and its basic move. The symbols are those of linear.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "svm/core/interrupt.hpp"
#include "svm/core/rows.hpp"
#include "svm/core/simd.hpp"

namespace spamsvm::svm {

// As shares of the latest spread: the pressure on a bound above which a coordinate is set aside,
// and the spread at which those that were set aside are looked at again.
constexpr double settling_pressure = 0.1;
constexpr double progress_per_round = 0.03;

// Not std::shuffle, whose result differs between standard libraries.
template <class Item>
void shuffle_first(std::vector<Item>& items, std::size_t count, std::mt19937_64& random) {
    for (std::size_t k = count; k > 1; --k) std::swap(items[k - 1], items[random() % k]);
}

// Products have the precision of the weights, and so have their sums, over short runs.
template <class Weight>
double dot(Row row, const Weight* weights) {
    return vectorised([=]() SPAMSVM_INLINE {
        const auto products = [=](std::size_t k) SPAMSVM_INLINE {
            using Four [[gnu::vector_size(4 * sizeof(Weight))]] = Weight;
            const std::int32_t* const at = row.indices + k;
            const float* const x = row.values + k;
            return Four{weights[at[0]], weights[at[1]], weights[at[2]], weights[at[3]]} *
                   Four{x[0], x[1], x[2], x[3]};
        };
        Doubles sums{};
        std::size_t k = 0;
        for (; k + 16 <= row.size; k += 16) {
            const auto run = (products(k) + products(k + 4)) + (products(k + 8) + products(k + 12));
            sums += __builtin_convertvector(run, Doubles);
        }
        double sum = sum_of(sums);
        for (; k < row.size; ++k) sum += double{weights[row.indices[k]]} * row.values[k];
        return sum;
    });
}

struct Parabola {
    double slope = 0, curvature = 0;
};

template <class Weight>
struct Hyperplane {
    std::vector<Weight> weights;
    double bias;
    double squared_bias_scale;  // B^2

    double score(Row row) const { return dot(row, weights.data()) + bias; }

    void add(Row row, double coefficient) {
        if (coefficient == 0) return;
        const auto factor = static_cast<Weight>(coefficient);
        Weight* const w = weights.data();
        vectorised([=]() SPAMSVM_INLINE {
#pragma GCC unroll 8
            for (std::size_t k = 0; k < row.size; ++k) w[row.indices[k]] += factor * row.values[k];
        });
        bias += coefficient * squared_bias_scale;
    }

    // How |w|^2 / 2 goes on along the line from `earlier`. It needs a multiple of `lanes` weights.
    Parabola along_change_from(const Hyperplane& earlier) const {
        return vectorised([&]() SPAMSVM_INLINE {
            Doubles slope{}, curvature{};
            for (std::size_t j = 0; j < weights.size(); j += lanes) {
                const Doubles weight = widen(&weights[j]);
                const Doubles direction = weight - widen(&earlier.weights[j]);
                slope += weight * direction;
                curvature += direction * direction;
            }
            return Parabola{sum_of(slope), sum_of(curvature)};
        });
    }
};

template <class AnyRow>
struct CoordinateOf {
    AnyRow row;
    std::size_t origin;        // its position in the list that it was made from
    double sign;               // y
    double upper;              // U
    double diagonal;           // D
    double curvature;          // |x|^2 + B^2 + D
    double linear = -1;        // the part of G that depends on neither the hyperplane nor a
    double alpha = 0;          // a
    double earlier_alpha = 0;  // for Momentum
    double pressure = 0;       // |G| if a bound blocked it at the last visit, and else 0

    template <class Plane>
    double gradient(const Plane& plane) const {
        return sign * plane.score(row) + linear + diagonal * alpha;
    }
};

// A Plane has what a Hyperplane has, for rows of some kind.
template <class Plane, class AnyRow>
struct DualOf {
    Plane plane;
    std::vector<CoordinateOf<AnyRow>> coordinates;

    // Minimises over each of the first `count` coordinates, in random order. Returns the spread
    // of their projected gradients. One that is `negligible` is not worth the writes to w.
    double pass(std::size_t count, double negligible, std::mt19937_64& random,
                Interrupt& interrupt) {
        shuffle_first(coordinates, count, random);
        double lowest = 0, highest = 0;
        for (std::size_t k = 0; k < count; ++k) {
            if (k % 256 == 0) interrupt.poll();
            const double projected = step(coordinates[k], negligible);
            lowest = std::min(lowest, projected);
            highest = std::max(highest, projected);
        }
        return highest - lowest;
    }

    // Of the first `count`, moves to the front those under at most this pressure, and counts them.
    std::size_t shrink(std::size_t count, double limit) {
        std::size_t kept = 0;
        for (std::size_t k = 0; k < count; ++k) {
            if (coordinates[k].pressure <= limit) std::swap(coordinates[kept++], coordinates[k]);
        }
        return kept;
    }

private:
    // Returns the projected gradient before the step.
    double step(CoordinateOf<AnyRow>& c, double negligible) {
        const double gradient = c.gradient(plane);
        require(std::isfinite(gradient), "the scores overflow: scale the data or lower C");
        const bool blocked = gradient > 0 ? c.alpha == 0 : c.alpha == c.upper;
        c.pressure = blocked ? std::abs(gradient) : 0;
        if (blocked) return 0;
        if (std::abs(gradient) > negligible) {
            // An empty row with no bias has no curvature, and goes to its bound.
            const double alpha = std::clamp(c.alpha - gradient / c.curvature, 0.0, c.upper);
            plane.add(c.row, (alpha - c.alpha) * c.sign);
            c.alpha = alpha;
        }
        return gradient;
    }
};

using Coordinate = CoordinateOf<Row>;
template <class Weight>
using LinearDual = DualOf<Hyperplane<Weight>, Row>;

}  // namespace spamsvm::svm
