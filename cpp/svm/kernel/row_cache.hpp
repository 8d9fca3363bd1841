#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <vector>

#include "svm/core/pages.hpp"

namespace spamsvm::svm {

// Rows of a matrix in a fixed amount of memory. The row that was used longest ago makes room.
template <class Value>
class RowCache {
public:
    // For rows numbered below `rows`, of `length` values at most. Whatever `bytes` says, two fit.
    RowCache(std::size_t rows, std::size_t length, std::size_t bytes)
        : values_(std::max(2 * length, std::min(rows * length, bytes / sizeof(Value)))),
          slot_of_(rows) {
        reset(length);
    }

    std::size_t capacity() const { return values_.size() / length_; }
    bool holds(std::size_t row) const { return slot_of_[row].has_value(); }

    // A row that is held. It counts as used.
    Value* get(std::size_t row) {
        slots_.splice(slots_.end(), slots_, *slot_of_[row]);
        return slots_.back().values;
    }

    // Room for a row that is not held, for the caller to fill.
    Value* add(std::size_t row) {
        if (slots_.size() < capacity()) {
            slots_.push_front({row, &values_[slots_.size() * length_]});
        } else {
            slot_of_[slots_.front().row].reset();
            slots_.front().row = row;
        }
        slot_of_[row] = slots_.begin();
        return get(row);
    }

    // Forgets every row. Later ones have this length.
    void reset(std::size_t length) {
        for (const Slot& slot : slots_) slot_of_[slot.row].reset();
        slots_.clear();
        length_ = std::max<std::size_t>(length, 1);
    }

    // Makes these distinct rows held, given that all of them fit. Those that are missing go to one
    // call of compute(rows, results).
    template <class Compute>
    void fill(Span<std::size_t> rows, const Compute& compute) {
        std::vector<std::size_t> missing;
        for (const std::size_t row : rows) {
            holds(row) ? void(get(row))
                       : missing.push_back(row);  // get() keeps it from making room
        }
        if (missing.empty()) return;
        try {
            std::vector<Value*> results;
            for (const std::size_t row : missing) results.push_back(add(row));
            compute(missing, results);
        } catch (...) {
            reset(length_);  // A later fit must not find rows that are half done.
            throw;
        }
    }

private:
    struct Slot {
        std::size_t row;
        Value* values;
    };

    Pages<Value> values_;
    std::list<Slot> slots_;  // from the least recently used to the most
    std::vector<std::optional<typename std::list<Slot>::iterator>> slot_of_;
    std::size_t length_ = 1;
};

}  // namespace spamsvm::svm
