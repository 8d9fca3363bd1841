// The solvers' input: sparse rows, and a sign and a cost for each.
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

// A borrowed matrix in compressed sparse row form. The constructor refuses one that is malformed
// or not finite, so the code that takes a Rows need not check it again.
class Rows {
public:
    Rows(Span<std::int64_t> offsets, Span<std::int32_t> indices, Span<float> values,
         std::size_t columns);

    std::size_t size() const { return offsets_.size() - 1; }
    std::size_t columns() const { return columns_; }

    Row operator[](std::size_t i) const {
        const auto length = static_cast<std::size_t>(offsets_[i + 1] - offsets_[i]);
        return {indices_.data() + offsets_[i], values_.data() + offsets_[i], length};
    }

private:
    Span<std::int64_t> offsets_;
    Span<std::int32_t> indices_;
    Span<float> values_;
    std::size_t columns_;
};

struct Labels {
    Span<std::int8_t> signs;  // y: +1 or -1
    Span<double> costs;       // C times the row's weight; 0 leaves the row out

    void check(std::size_t rows) const;
};

bool all_finite(Span<float> values);
bool all_finite(Span<double> values);

}  // namespace spamsvm::svm
