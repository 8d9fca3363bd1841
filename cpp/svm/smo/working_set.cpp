#include "svm/smo/working_set.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace spamsvm::svm {
namespace {

constexpr std::size_t kept_share = 4;  // one variable in so many is from the last set

using Queue = std::vector<std::pair<double, std::size_t>>;  // variables, the most urgent first

// For each group: those that can rise by increasing gradient, and those that can fall by
// decreasing gradient. A variable is left out if no partner would make a step with it.
std::vector<Queue> violators(const Problem& problem, Span<std::size_t> movable, Span<double> values,
                             Span<double> gradient, std::size_t limit) {
    std::vector<Queue> queues(2 * max_groups);
    for (const std::size_t i : movable) {
        const Variable& variable = problem[i];
        if (values[i] < variable.upper) queues[2 * variable.group].emplace_back(gradient[i], i);
        if (values[i] > variable.lower) {
            queues[2 * variable.group + 1].emplace_back(-gradient[i], i);
        }
    }
    for (Queue& queue : queues) {
        const std::size_t count = std::min(limit, queue.size());
        const auto last = queue.begin() + static_cast<std::ptrdiff_t>(count);
        std::nth_element(queue.begin(), last, queue.end());
        queue.resize(count);
        std::sort(queue.begin(), queue.end());
    }
    for (std::size_t q = 0; q < queues.size(); ++q) {
        const Queue& partners = queues[q ^ 1];
        const auto is_idle = [&](const auto& entry) {
            return partners.empty() || entry.first + partners.front().first >= 0;
        };
        while (!queues[q].empty() && is_idle(queues[q].back())) queues[q].pop_back();
    }
    return queues;
}

}  // namespace

std::vector<std::size_t> WorkingSet::next(const Problem& problem, Span<std::size_t> movable,
                                          Span<double> values, Span<double> gradient,
                                          std::size_t limit) {
    if (movable.size() <= limit) return {movable.begin(), movable.end()};
    std::vector<std::size_t> chosen;
    std::vector<bool> taken(problem.size());
    const auto take = [&](std::size_t i) {
        if (!taken[i] && chosen.size() < limit) chosen.push_back(i);
        taken[i] = true;
    };
    for (const std::size_t i : newcomers_) {
        const bool is_free = values[i] > problem[i].lower && values[i] < problem[i].upper;
        if (is_free && chosen.size() < limit / kept_share) take(i);
    }
    const auto kept = static_cast<std::ptrdiff_t>(chosen.size());
    const std::vector<Queue> queues = violators(problem, movable, values, gradient, limit);
    for (std::size_t rank = 0; rank < limit; ++rank) {
        for (const Queue& queue : queues) {
            if (rank < queue.size()) take(queue[rank].second);
        }
    }
    newcomers_.assign(chosen.begin() + kept, chosen.end());
    std::sort(chosen.begin(), chosen.end());
    return chosen;
}

}  // namespace spamsvm::svm
