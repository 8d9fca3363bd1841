#include "svm/kernel/row_groups.hpp"

#include <numeric>

namespace spamsvm::svm {
namespace {

// With fewer rows a fit in float64 is over in a moment anyway.
constexpr std::size_t many_rows = 2000;

std::vector<std::size_t> numbers_below(std::size_t count) {
    std::vector<std::size_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

std::vector<float> mean_of_dense(const Rows& rows) {
    std::vector<double> sums(rows.columns());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const float* const values = rows[i].values;
        for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += values[j];
    }
    std::vector<float> mean;
    for (const double sum : sums) mean.push_back(float(sum / double(rows.size())));
    return mean;
}

}  // namespace

RowGroups::RowGroups(const Rows& rows, const std::vector<std::vector<std::size_t>>& members,
                     std::size_t shared_bytes)
    : groups_(members.size()) {
    const auto products = [](const auto& group) { return double(group.size() * group.size()); };
    double all_products = 1;
    for (const auto& group : members) all_products += products(group);
    for (std::size_t g = 0; g < members.size(); ++g) {
        for (const std::size_t i : members[g]) groups_[g].rows.push_back(rows[i]);
        const double share = products(members[g]) / all_products;
        groups_[g].shared_bytes = static_cast<std::size_t>(share * double(shared_bytes));
    }
    if (rows.is_dense() && rows.size() >= many_rows) mean_ = mean_of_dense(rows);
}

RowGroups::RowGroups(const Rows& rows) : RowGroups(rows, {numbers_below(rows.size())}, 0) {}

Gram<OwnedIndex> RowGroups::exact(Span<std::size_t> groups, std::size_t threads,
                                  Interrupt& interrupt) {
    const std::lock_guard lock(mutex_);
    std::vector<Block<OwnedIndex>*> blocks;
    for (const std::size_t g : groups) {
        Group& group = groups_[g];
        if (!group.exact) {
            group.exact.emplace(group.rows, OwnedIndex(group.rows, threads, interrupt),
                                group.shared_bytes);
        }
        blocks.push_back(&*group.exact);
    }
    return Gram(std::move(blocks));
}

Gram<DenseIndex> RowGroups::rounded(Span<std::size_t> groups, bool centred) {
    const std::lock_guard lock(mutex_);
    const std::vector<float> origin = centred ? mean_ : std::vector<float>(mean_.size());
    std::vector<Block<DenseIndex>*> blocks;
    for (const std::size_t g : groups) {
        Group& group = groups_[g];
        std::optional<Block<DenseIndex>>& block = centred ? group.centred : group.rounded;
        if (!block) block.emplace(group.rows, DenseIndex(group.rows, origin), group.shared_bytes);
        blocks.push_back(&*block);
    }
    return Gram(std::move(blocks));
}

}  // namespace spamsvm::svm
