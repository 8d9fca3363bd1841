#include "svm/smo/active_set.hpp"

#include <cmath>
#include <functional>
#include <utility>

#include "svm/core/simd.hpp"

namespace spamsvm::svm {
namespace {

// Stands in for a curvature that is not positive: duplicate rows, or the sigmoid kernel.
constexpr double least_curvature = 1e-12;

// Finds the largest of a run of values, and where it first occurs.
class Largest {
public:
    SPAMSVM_INLINE explicit Largest(std::size_t begin)
        : next_(Bits{0, 1, 2, 3} + begin), where_(next_), best_(broadcast(-infinity)) {}

    SPAMSVM_INLINE void see(const Doubles& values) {
        where_ = values > best_ ? next_ : where_;
        best_ = values > best_ ? values : best_;
        next_ += lanes;
    }

    SPAMSVM_INLINE std::pair<double, std::size_t> result() const {
        std::pair<double, std::size_t> top{best_[0], where_[0]};
        for (std::size_t lane = 1; lane < lanes; ++lane) {
            const bool earlier_tie = best_[lane] == top.first && where_[lane] < top.second;
            if (best_[lane] > top.first || earlier_tie) top = {best_[lane], where_[lane]};
        }
        return top;
    }

private:
    Bits next_, where_;
    Doubles best_;
};

}  // namespace

// Adds change(k) to the gradient, and in the same pass finds each group's extremes.
template <class Change>
void ActiveSet::update_gradient(const Change& change) {
    const double *values = values_.data(), *lower = lower_.data(), *upper = upper_.data();
    double* const gradient = gradient_.data();
    for (Group& group : groups_) {
        vectorised([=, &group, begin = group.begin, end = group.end]() SPAMSVM_INLINE {
            const Doubles never = broadcast(-infinity);
            Largest rising(begin), falling(begin);
            for (std::size_t k = begin; k < end; k += lanes) {
                const Doubles slope = load(gradient + k) + change(k), value = load(values + k);
                store(gradient + k, slope);
                rising.see(value < load(upper + k) ? -slope : never);
                falling.see(value > load(lower + k) ? slope : never);
            }
            const auto [descent, riser] = rising.result();
            group.lowest = -descent;
            group.riser = riser;
            group.highest = falling.result().first;
        });
    }
}

ActiveSet::ActiveSet(const Problem& problem, Span<std::size_t> chosen, Span<double> values,
                     Span<double> gradient, KernelRows& kernel)
    : kernel_(&kernel), size_(chosen.size()) {
    const auto append = [&](std::size_t i, double lower, double upper, double value) {
        variables_.push_back(i);
        lower_.push_back(lower);
        upper_.push_back(upper);
        values_.push_back(value);
        gradient_.push_back(gradient[i]);
        diagonal_.push_back(kernel.diagonal(i));
    };
    for (std::size_t g = 0; g < max_groups; ++g) {
        groups_[g].begin = variables_.size();
        for (const std::size_t i : chosen) {
            if (problem[i].group == g) append(i, problem[i].lower, problem[i].upper, values[i]);
        }
        while (variables_.size() % lanes != 0) append(variables_.back(), 0, 0, 0);
        groups_[g].end = variables_.size();
    }
    kernel.focus(variables_);
    note_ready_rows();
    update_gradient([](std::size_t) SPAMSVM_INLINE { return Doubles{}; });
}

// The largest merit in the group, and its position.
template <class Merit>
std::pair<double, std::size_t> ActiveSet::best(const Group& group, const Merit& merit) const {
    return vectorised([&]() SPAMSVM_INLINE {
        Largest merits(group.begin);
        for (std::size_t k = group.begin; k < group.end; k += lanes) merits.see(merit(k));
        return merits.result();
    });
}

// Computing a row takes as long as many steps. So a choice whose row is not ready gives way to one
// whose row is, if that has at least `enough` merit.
template <class Merit>
std::size_t ActiveSet::prefer_ready(const Group& group, std::size_t choice, double enough,
                                    const Merit& merit) const {
    if (ready_[choice] != 0) return choice;
    const auto [most, rival] =
        best(group, [&](std::size_t k) SPAMSVM_INLINE { return merit(k) * load(&ready_[k]); });
    return most > enough ? rival : choice;
}

// First-order selection: the variable that breaks the optimality condition most by being too low.
std::size_t ActiveSet::choose_riser(const Group& group) const {
    const auto violation = [&](std::size_t k) SPAMSVM_INLINE {
        const Doubles gap = group.highest - load(&gradient_[k]);
        return load(&values_[k]) < load(&upper_[k]) ? gap : Doubles{};
    };
    return prefer_ready(group, group.riser, group.violation() / 2, violation);
}

// Second-order selection: the variable whose pairing with i lowers the objective most.
std::size_t ActiveSet::choose_faller(const Group& group, std::size_t i, const double* row_i) const {
    const double gradient_i = gradient_[i], diagonal_i = diagonal_[i];
    const auto gain = [&](std::size_t k) SPAMSVM_INLINE {
        const Doubles slope = load(&gradient_[k]) - gradient_i, least = broadcast(least_curvature);
        const Doubles curvature = diagonal_i + load(&diagonal_[k]) - 2 * load(row_i + k);
        const auto eligible = (slope > 0) & (load(&values_[k]) > load(&lower_[k]));
        return eligible ? slope * slope / (curvature > least ? curvature : least) : broadcast(-1);
    };
    const auto [most, choice] = best(group, gain);
    return prefer_ready(group, choice, most / 4, gain);
}

bool ActiveSet::step() {
    const Group& group = groups_[worst_group()];
    const std::size_t i = choose_riser(group);
    const double* const row_i = fetch_row(i);
    const std::size_t j = choose_faller(group, i, row_i);
    const double* const row_j = fetch_row(j);

    const double curvature = std::max(diagonal_[i] + diagonal_[j] - 2 * row_i[j], least_curvature);
    const double room_i = upper_[i] - values_[i], room_j = values_[j] - lower_[j];
    const double distance = std::min({(gradient_[j] - gradient_[i]) / curvature, room_i, room_j});
    // A variable that reaches its bound gets the bound itself, not a rounded sum.
    const double new_i = distance < room_i ? std::min(values_[i] + distance, upper_[i]) : upper_[i];
    const double new_j = distance < room_j ? std::max(values_[j] - distance, lower_[j]) : lower_[j];
    const double change_i = new_i - std::exchange(values_[i], new_i);
    const double change_j = new_j - std::exchange(values_[j], new_j);

    update_gradient([=](std::size_t k) SPAMSVM_INLINE {
        return change_i * load(row_i + k) + change_j * load(row_j + k);
    });
    return change_i != 0 || change_j != 0;
}

const double* ActiveSet::fetch_row(std::size_t k) {
    if (!kernel_->ready(variables_[k])) {
        kernel_->prepare(likely_rows(k));
        note_ready_rows();
    }
    return kernel_->row(variables_[k]);
}

void ActiveSet::note_ready_rows() {
    ready_.resize(variables_.size());
    for (std::size_t k = 0; k < ready_.size(); ++k) ready_[k] = kernel_->ready(variables_[k]);
}

// The row that is needed now, and the worst violators among the others that are not ready.
std::vector<std::size_t> ActiveSet::likely_rows(std::size_t needed) const {
    std::vector<std::pair<double, std::size_t>> violators;
    for (const Group& group : groups_) {
        const double middle = (group.lowest + group.highest) / 2;
        for (std::size_t k = group.begin; k < group.end; ++k) {
            const double excess = gradient_[k] - middle;
            const bool can_move = excess > 0 ? values_[k] > lower_[k] : values_[k] < upper_[k];
            if (can_move && k != needed && std::abs(excess) > 0 && ready_[k] == 0) {
                violators.emplace_back(std::abs(excess), variables_[k]);
            }
        }
    }
    const std::size_t count = std::min(violators.size(), kernel_->batch_size() - 1);
    const auto last = violators.begin() + static_cast<std::ptrdiff_t>(count);
    std::partial_sort(violators.begin(), last, violators.end(), std::greater<>());
    std::vector<std::size_t> rows{variables_[needed]};
    for (std::size_t k = 0; k < count; ++k) rows.push_back(violators[k].second);
    return rows;
}

std::vector<std::size_t> ActiveSet::unsettled() const {
    std::vector<std::size_t> kept;
    for (const Group& group : groups_) {
        for (std::size_t k = group.begin; k < group.end; ++k) {
            const bool may_rise = values_[k] < upper_[k] && gradient_[k] <= group.highest;
            const bool may_fall = values_[k] > lower_[k] && gradient_[k] >= group.lowest;
            if (may_rise || may_fall) kept.push_back(variables_[k]);
        }
    }
    return kept;
}

void ActiveSet::copy_out(std::vector<double>& values, std::vector<double>& gradient) const {
    for (std::size_t k = 0; k < variables_.size(); ++k) {
        if (is_padding(k)) continue;
        values[variables_[k]] = values_[k];
        gradient[variables_[k]] = gradient_[k];
    }
}

}  // namespace spamsvm::svm
