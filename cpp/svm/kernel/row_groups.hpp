#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "svm/index/dense_index.hpp"
#include "svm/index/owned_index.hpp"
#include "svm/kernel/gram.hpp"

namespace spamsvm::svm {

// The training rows, split into groups: a single one, or one for each class. A group is indexed
// when a machine first needs it, and then serves every machine, from any thread.
class RowGroups {
public:
    // Borrows the rows' arrays. `members` lists the rows of each group. Up to `shared_bytes` of
    // the products within groups are kept.
    RowGroups(const Rows& rows, const std::vector<std::vector<std::size_t>>& members,
              std::size_t shared_bytes);
    // All rows, as group 0.
    explicit RowGroups(const Rows& rows);

    std::size_t size(std::size_t group) const { return groups_[group].rows.size(); }
    bool are_many_and_dense() const { return !mean_.empty(); }

    Gram<OwnedIndex> exact(Span<std::size_t> groups, std::size_t threads, Interrupt& interrupt);
    // Only if are_many_and_dense(). `centred` measures the rows from their mean.
    Gram<DenseIndex> rounded(Span<std::size_t> groups, bool centred);

private:
    struct Group {
        std::vector<Row> rows;
        std::size_t shared_bytes = 0;
        std::optional<Block<OwnedIndex>> exact;
        std::optional<Block<DenseIndex>> rounded, centred;
    };

    std::vector<Group> groups_;
    std::vector<float> mean_;
    std::mutex mutex_;
};

}  // namespace spamsvm::svm
