// The solvers' input: sparse or dense rows, and a sign or a class and a cost for each.
#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>

#include "span.hpp"

namespace spamsvm::svm {

constexpr double infinity = std::numeric_limits<double>::infinity();

inline void require(bool condition, const char* complaint) {
    if (!condition) throw std::invalid_argument(complaint);
}

struct Row {
    const std::int32_t* indices;
    const float* values;
    std::size_t size;

    std::size_t column(std::size_t k) const { return static_cast<std::size_t>(indices[k]); }
    double squared_norm() const;
};

// A borrowed matrix. The constructors refuse one that is malformed or not finite, so the code that
// takes a Rows need not check it again.
class Rows {
public:
    // In compressed sparse row form.
    Rows(Span<std::int64_t> offsets, Span<std::int32_t> indices, Span<float> values,
         std::size_t columns);
    // Dense, row after row. All rows share the indices `every_column`, which are 0, 1, 2 and so on.
    Rows(Span<float> values, Span<std::int32_t> every_column);

    bool is_dense() const { return offsets_.empty(); }
    std::size_t size() const { return size_; }
    std::size_t columns() const { return columns_; }

    Row operator[](std::size_t i) const {
        if (is_dense()) return {indices_.data(), values_.data() + i * columns_, columns_};
        const auto length = static_cast<std::size_t>(offsets_[i + 1] - offsets_[i]);
        return {indices_.data() + offsets_[i], values_.data() + offsets_[i], length};
    }

private:
    Span<std::int64_t> offsets_;
    Span<std::int32_t> indices_;
    Span<float> values_;
    std::size_t size_, columns_;
};

struct Labels {
    Span<std::int8_t> signs;  // y: +1 or -1
    Span<double> costs;       // C times the row's weight; 0 leaves the row out

    void check(std::size_t rows) const;
};

struct Classes {
    Span<std::int32_t> numbers;  // each row's class, from 0 to count - 1
    std::size_t count;
    Span<double> costs;  // as in Labels

    std::size_t operator[](std::size_t i) const { return static_cast<std::size_t>(numbers[i]); }
    void check(std::size_t rows) const;
};

bool all_finite(Span<float> values);
bool all_finite(Span<double> values);

}  // namespace spamsvm::svm
