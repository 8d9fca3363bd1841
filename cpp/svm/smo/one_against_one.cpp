#include "svm/smo/one_against_one.hpp"

#include <algorithm>
#include <utility>

#include "svm/core/side_by_side.hpp"

namespace spamsvm::svm {
namespace {

using Members = std::vector<std::vector<std::size_t>>;  // the rows of each class
using Pair = std::pair<std::size_t, std::size_t>;

// The two-class problem of one pair, and where its coefficients lie among all.
struct PairProblem {
    PairProblem(Pair pair, const Members& members, Classes classes, Span<double> all_starts) {
        for (const auto& [own, other] : {pair, Pair{pair.second, pair.first}}) {
            for (const std::size_t i : members[own]) {
                signs.push_back(own < other ? 1 : -1);
                costs.push_back(classes.costs[i]);
                places.push_back((other - (other > own)) * classes.numbers.size() + i);
                if (!all_starts.empty()) start.push_back(all_starts[places.back()]);
            }
        }
    }

    std::vector<std::int8_t> signs;
    std::vector<double> costs, start;
    std::vector<std::size_t> places;
};

// A third of the cache is shared, and a machine may use a third. That does not depend on the
// threads, since it can move a result. So more than two run at once only if they need less.
std::size_t machines_at_once(const Members& members, std::size_t third, std::size_t threads) {
    double rows = 0;
    for (const auto& one : members) rows = std::max(rows, 2 * double(one.size()));
    const double need = 2 * rows * rows * sizeof(double);  // dot products and kernel values
    const double fitting = std::max(2.0, 2 * double(third) / need);
    return static_cast<std::size_t>(std::clamp(double(threads), 1.0, fitting));
}

}  // namespace

PairFits fit_one_against_one(const Rows& rows, Classes classes, const Kernel& kernel,
                             const KernelSettings& settings, Span<double> start,
                             Resources resources, Interrupt& interrupt) {
    classes.check(rows.size());
    require(classes.count >= 2 && classes.count <= rows.size(),
            "there must be two classes or more, each with a row");
    const std::size_t size = (classes.count - 1) * rows.size();
    require(start.empty() || start.size() == size,
            "start needs a coefficient for each row against each other class");
    Members members(classes.count);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (classes.costs[i] > 0) members[classes[i]].push_back(i);
    }
    std::vector<Pair> pairs;
    for (std::size_t a = 0; a < classes.count; ++a) {
        require(!members[a].empty(), "each class needs a row with a cost above 0");
        for (std::size_t b = a + 1; b < classes.count; ++b) pairs.emplace_back(a, b);
    }

    const std::size_t third = resources.cache_bytes / 3;
    const std::size_t at_once =
        std::min(pairs.size(), machines_at_once(members, third, resources.threads));
    const std::size_t threads_each = std::max<std::size_t>(1, resources.threads / at_once);
    RowGroups groups(rows, members, third);
    PairFits fits{std::vector<double>(size), std::vector<KernelFit>(pairs.size())};
    side_by_side(pairs.size(), at_once, interrupt, [&](std::size_t m, Interrupt& own) {
        own.poll();
        const PairProblem problem(pairs[m], members, classes, start);
        KernelSource source(groups, {pairs[m].first, pairs[m].second}, third, threads_each);
        KernelFit& fit = fits.machines[m];
        fit = fit_kernel(source, kernel, {problem.signs, problem.costs}, settings, problem.start,
                         own);
        for (std::size_t k = 0; k < problem.places.size(); ++k) {
            fits.coefficients[problem.places[k]] = fit.coefficients[k];
        }
        fit.coefficients = std::vector<double>();
        fit.scores = std::vector<double>();
    });
    return fits;
}

}  // namespace spamsvm::svm
