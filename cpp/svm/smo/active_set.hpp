#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "svm/core/problem.hpp"
#include "svm/core/rows.hpp"
#include "svm/kernel/kernel_rows.hpp"

namespace spamsvm::svm {

// The variables that SMO is working on, with the loops over them that take its time. They lie
// side by side, group after group, each group padded to whole vectors with ones that cannot move.
class ActiveSet {
public:
    // Takes the chosen variables at these values and gradients, and focuses the kernel on them.
    ActiveSet(const Problem& problem, Span<std::size_t> chosen, Span<double> values,
              Span<double> gradient, KernelRows& kernel);

    std::size_t size() const { return size_; }

    // The most by which a pair in one group breaks the optimality condition.
    double violation() const { return groups_[worst_group()].violation(); }

    // Optimises one pair. False if rounding left both as they were.
    bool step();

    // The variables that are not pressed against a bound too firmly to be picked soon.
    std::vector<std::size_t> unsettled() const;

    // Writes the values and gradients to their places among all variables.
    void copy_out(std::vector<double>& values, std::vector<double>& gradient) const;

private:
    struct Group {
        std::size_t begin = 0, end = 0;  // positions
        double lowest = infinity;        // gradient, among those that can rise
        double highest = -infinity;      // gradient, among those that can fall
        std::size_t riser = 0;           // the position of `lowest`

        double violation() const { return highest - lowest; }
    };

    std::size_t worst_group() const { return groups_[1].violation() > groups_[0].violation(); }
    bool is_padding(std::size_t k) const { return lower_[k] == upper_[k]; }

    std::size_t choose_riser(const Group& group) const;
    std::size_t choose_faller(const Group& group, std::size_t i, const double* row_i) const;
    template <class Merit>
    std::pair<double, std::size_t> best(const Group& group, const Merit& merit) const;
    template <class Merit>
    std::size_t prefer_ready(const Group& group, std::size_t choice, double enough,
                             const Merit& merit) const;

    const double* fetch_row(std::size_t k);
    std::vector<std::size_t> likely_rows(std::size_t needed) const;
    void note_ready_rows();

    template <class Change>
    void update_gradient(const Change& change);

    KernelRows* kernel_;
    std::size_t size_;
    std::array<Group, max_groups> groups_;
    std::vector<std::size_t> variables_;  // by position, as are the arrays below
    std::vector<double> values_, gradient_, lower_, upper_, diagonal_;
    std::vector<double> ready_;  // 1 or 0, as of the last batch of rows
};

}  // namespace spamsvm::svm
