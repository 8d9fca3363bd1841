#pragma once

#include "svm/core/simd.hpp"
#include "svm/linear/linear_dual.hpp"

namespace spamsvm::svm {

// The dual over some coordinates, with the others fixed. Its hyperplane is the change to the
// whole problem's, and has only the columns that these rows use, numbered as they first appear.
// So it fits the CPU's cache far better, and its rounding errors are left behind with it.
template <class Weight>
class Subproblem {
public:
    // Takes the first `count` coordinates of `whole`.
    Subproblem(LinearDual<Weight>& whole, std::size_t count) : whole_(whole) {
        std::size_t entries = 0;
        for (std::size_t k = 0; k < count; ++k) entries += whole.coordinates[k].row.size;
        indices_.resize(entries);

        std::vector<std::int32_t> numbers(whole.plane.weights.size(), -1);
        std::int32_t columns = 0;
        std::int32_t* next = indices_.data();
        for (std::size_t k = 0; k < count; ++k) {
            Coordinate c = whole.coordinates[k];
            c.origin = k;
            c.linear += c.sign * whole.plane.score(c.row);
            for (std::size_t e = 0; e < c.row.size; ++e) {
                std::int32_t& number = numbers[c.row.column(e)];
                const std::int32_t is_new = number < 0;  // as arithmetic, since it is unpredictable
                next[e] = number += is_new * (columns + 1);
                columns += is_new;
            }
            c.row.indices = next;
            next += c.row.size;
            dual_.coordinates.push_back(c);
        }
        const std::vector<Weight> zeros(padded(static_cast<std::size_t>(columns)));
        dual_.plane = {zeros, 0, whole.plane.squared_bias_scale};
    }

    LinearDual<Weight>& dual() { return dual_; }

    // Moves the whole problem to where this one is.
    void commit() {
        for (const Coordinate& part : dual_.coordinates) {
            Coordinate& c = whole_.coordinates[part.origin];
            whole_.plane.add(c.row, (part.alpha - c.alpha) * c.sign);
            c.alpha = part.alpha;
        }
    }

private:
    LinearDual<Weight>& whole_;
    std::vector<std::int32_t> indices_;
    LinearDual<Weight> dual_;
};

}  // namespace spamsvm::svm
