#pragma once

#include <functional>
#include <utility>

#include "svm/core/simd.hpp"
#include "svm/linear/linear_dual.hpp"

namespace spamsvm::svm {

// Rows that resemble one another make narrow valleys in the dual, which single coordinates descend
// only by tiny steps. So after each pass, the solver goes on in the direction in which it has just
// moved. The objective is a parabola along that line, which tells how far is still downhill.
template <class Plane, class AnyRow>
class Momentum {
    using Coordinate = CoordinateOf<AnyRow>;

public:
    explicit Momentum(DualOf<Plane, AnyRow>& dual) : dual_(dual), earlier_(dual.plane) {
        for (Coordinate& c : dual.coordinates) c.earlier_alpha = c.alpha;
    }

    // Only the first `count` coordinates may have moved since the last call began.
    void extrapolate(std::size_t count) {
        keep_within_bounds(count);
        const Parabola line = along_direction(count);
        // Up to twice the way to the minimum lowers the objective, and going far builds up speed.
        const double distance = line.slope < 0 ? -1.9 * line.slope / line.curvature : 0;
        // Less than a whole step lets rounding errors die away.
        advance(count, std::min(distance, 0.99));
    }

    // Of the first `count` coordinates, the `wanted` that have lately moved farthest.
    std::vector<Coordinate*> fastest(std::size_t count, std::size_t wanted) const {
        std::vector<std::pair<double, Coordinate*>> ranking;
        for (std::size_t k = 0; k < count; ++k) {
            Coordinate& c = dual_.coordinates[k];
            ranking.emplace_back(std::abs(c.alpha - c.earlier_alpha), &c);
        }
        const auto last = ranking.begin() + static_cast<std::ptrdiff_t>(std::min(count, wanted));
        std::partial_sort(ranking.begin(), last, ranking.end(), std::greater<>());
        std::vector<Coordinate*> found;
        for (auto entry = ranking.begin(); entry != last; ++entry) found.push_back(entry->second);
        return found;
    }

    // Takes a coordinate's movement so far out of the direction.
    void halt(Coordinate& c) {
        earlier_.add(c.row, (c.alpha - c.earlier_alpha) * c.sign);
        c.earlier_alpha = c.alpha;
    }

private:
    // The direction is the present point less the earlier one. This shortens it where a whole
    // step would cross a bound.
    void keep_within_bounds(std::size_t count) {
        for (std::size_t k = 0; k < count; ++k) {
            Coordinate& c = dual_.coordinates[k];
            const double target = 2 * c.alpha - c.earlier_alpha;
            const double excess = target - std::clamp(target, 0.0, c.upper);
            const bool at_bound = c.alpha == 0 || c.alpha == c.upper;
            earlier_.add(c.row, excess * c.sign);
            c.earlier_alpha = at_bound ? c.alpha : c.earlier_alpha + excess;
        }
    }

    Parabola along_direction(std::size_t count) const {
        const Plane& plane = dual_.plane;
        Parabola line = plane.along_change_from(earlier_);
        if (plane.squared_bias_scale > 0) {
            const double direction = plane.bias - earlier_.bias;
            line.slope += plane.bias * direction / plane.squared_bias_scale;
            line.curvature += direction * direction / plane.squared_bias_scale;
        }
        for (std::size_t k = 0; k < count; ++k) {
            const Coordinate& c = dual_.coordinates[k];
            const double direction = c.alpha - c.earlier_alpha;
            line.slope += (c.linear + c.diagonal * c.alpha) * direction;
            line.curvature += c.diagonal * direction * direction;
        }
        return line;
    }

    void advance(std::size_t count, double distance) {
        const auto push = [](auto& present, auto& earlier, auto factor) SPAMSVM_INLINE {
            const auto before = std::exchange(earlier, present);
            present += factor * (present - before);
        };
        Plane& plane = dual_.plane;
        using Weight = typename decltype(plane.weights)::value_type;
        vectorised([&, factor = static_cast<Weight>(distance)]() SPAMSVM_INLINE {
            for (std::size_t j = 0; j < plane.weights.size(); ++j) {
                push(plane.weights[j], earlier_.weights[j], factor);
            }
        });
        push(plane.bias, earlier_.bias, distance);
        for (std::size_t k = 0; k < count; ++k) {
            Coordinate& c = dual_.coordinates[k];
            push(c.alpha, c.earlier_alpha, distance);
            c.alpha = std::clamp(c.alpha, 0.0, c.upper);
        }
    }

    DualOf<Plane, AnyRow>& dual_;
    Plane earlier_;
};

}  // namespace spamsvm::svm
