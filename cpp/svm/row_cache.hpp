#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "svm/pages.hpp"

namespace spamsvm::svm {

// Rows of a matrix in a fixed amount of memory. The row that was used longest ago makes room.
class RowCache {
public:
    // For rows numbered below `rows`, of `length` values at most. Whatever `bytes` says, two fit.
    RowCache(std::size_t rows, std::size_t length, std::size_t bytes)
        : values_(std::max(2 * length, std::min(rows * length, bytes / sizeof(double)))),
          slot_of_(rows, absent) {
        reset(length);
    }

    std::size_t capacity() const { return values_.size() / length_; }
    bool holds(std::size_t row) const { return slot_of_[row] != absent; }

    // A row that is held. It counts as used.
    double* get(std::size_t row) {
        slots_[slot_of_[row]].last_use = ++clock_;
        return &values_[slot_of_[row] * length_];
    }

    // Room for a row that is not held, for the caller to fill.
    double* add(std::size_t row) {
        std::size_t slot = slots_.size();
        if (slot < capacity()) {
            slots_.emplace_back();
        } else {
            slot = least_recently_used();
            slot_of_[slots_[slot].row] = absent;
        }
        slots_[slot].row = row;
        slot_of_[row] = slot;
        return get(row);
    }

    // Forgets every row. Later ones have this length.
    void reset(std::size_t length) {
        for (const Slot& slot : slots_) slot_of_[slot.row] = absent;
        slots_.clear();
        length_ = std::max<std::size_t>(length, 1);
    }

private:
    static constexpr std::size_t absent = SIZE_MAX;

    struct Slot {
        std::size_t row;
        std::uint64_t last_use;
    };

    // A scan costs less than filling the row that follows it.
    std::size_t least_recently_used() const {
        const auto older = [](const Slot& a, const Slot& b) { return a.last_use < b.last_use; };
        const auto oldest = std::min_element(slots_.begin(), slots_.end(), older);
        return static_cast<std::size_t>(oldest - slots_.begin());
    }

    Pages<double> values_;
    std::vector<std::size_t> slot_of_;
    std::vector<Slot> slots_;
    std::size_t length_ = 1;
    std::uint64_t clock_ = 0;
};

}  // namespace spamsvm::svm
