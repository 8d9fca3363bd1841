// Several classes by a linear machine for each, which tells it from all the others. The machines
// run side by side on one copy of the rows.
#pragma once

#include <vector>

#include "svm/core/side_by_side.hpp"
#include "svm/linear/linear.hpp"

namespace spamsvm::svm {

struct AgainstRest {
    std::size_t own_class;
    double own_factor;  // on the costs of the rows of that class
    LinearStart start;
};

template <class Weight>
std::vector<LinearFit<Weight>> fit_one_against_rest(const Rows& rows, Classes classes,
                                                    Span<AgainstRest> machines,
                                                    const LinearSettings& settings,
                                                    std::size_t threads, Interrupt& interrupt) {
    classes.check(rows.size());
    std::vector<LinearFit<Weight>> fits(machines.size());
    side_by_side(machines.size(), threads, interrupt, [&](std::size_t m, Interrupt& own) {
        const AgainstRest& machine = machines[m];
        std::vector<std::int8_t> signs;
        std::vector<double> costs;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const bool is_own = classes[i] == machine.own_class;
            signs.push_back(is_own ? 1 : -1);
            costs.push_back(classes.costs[i] * (is_own ? machine.own_factor : 1));
        }
        fits[m] = fit_linear<Weight>(rows, {signs, costs}, settings, machine.start, own);
    });
    return fits;
}

}  // namespace spamsvm::svm
