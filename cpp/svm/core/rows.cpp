#include "svm/core/rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "svm/core/simd.hpp"

namespace spamsvm::svm {
namespace {

constexpr const char* not_finite =
    "the values contain NaN, infinity or a number too large for float32";

void check_shape(std::size_t rows, std::size_t columns) {
    constexpr std::size_t most = std::numeric_limits<std::int32_t>::max();
    require(rows <= most && columns <= most, "there must be fewer than 2^31 rows and columns");
}

// The checks read every entry of the data. With no early exit, the compiler vectorises them.
template <class T>
bool none_infinite_or_nan(Span<T> values) {
    return vectorised([&]() SPAMSVM_INLINE {
        int faults = 0;
        for (const T value : values) faults |= !(std::abs(value) <= std::numeric_limits<T>::max());
        return faults == 0;
    });
}

bool indices_increase(Row row) {
    return vectorised([&]() SPAMSVM_INLINE {
        int faults = 0;
        for (std::size_t k = 1; k < row.size; ++k) faults |= row.indices[k - 1] >= row.indices[k];
        return faults == 0;
    });
}

}  // namespace

bool all_finite(Span<float> values) { return none_infinite_or_nan(values); }
bool all_finite(Span<double> values) { return none_infinite_or_nan(values); }

double Row::squared_norm() const {
    return vectorised([&]() SPAMSVM_INLINE {
        Doubles sums{};
        std::size_t k = 0;
        for (; k + lanes <= size; k += lanes) {
            const Doubles some = widen(values + k);
            sums += some * some;
        }
        double sum = sum_of(sums);
        for (; k < size; ++k) sum += double{values[k]} * values[k];
        return sum;
    });
}

Rows::Rows(Span<std::int64_t> offsets, Span<std::int32_t> indices, Span<float> values,
           std::size_t columns)
    : offsets_(offsets),
      indices_(indices),
      values_(values),
      size_(offsets.size() - 1),
      columns_(columns) {
    require(!offsets.empty(), "offsets must have one entry more than there are rows");
    check_shape(size_, columns_);
    require(indices.size() == values.size(), "indices and values must have the same length");
    require(offsets[0] >= 0 && std::is_sorted(offsets.begin(), offsets.end()) &&
                static_cast<std::size_t>(offsets[size()]) <= indices.size(),
            "offsets must not decrease, and must lie within the indices");
    for (std::size_t i = 0; i < size(); ++i) {
        const Row row = (*this)[i];
        if (row.size == 0) continue;
        require(indices_increase(row), "the indices of each row must increase");
        require(row.indices[0] >= 0 && row.column(row.size - 1) < columns,
                "an index lies outside the columns");
        require(all_finite({row.values, row.size}), not_finite);
    }
}

Rows::Rows(Span<float> values, Span<std::int32_t> every_column)
    : indices_(every_column), values_(values), size_(0), columns_(every_column.size()) {
    require(columns_ > 0 && values.size() % columns_ == 0, "the values must fill whole rows");
    size_ = values.size() / columns_;
    check_shape(size_, columns_);
    require(all_finite(values), not_finite);
}

void Classes::check(std::size_t rows) const {
    require(numbers.size() == rows && costs.size() == rows,
            "each row needs one class and one cost");
    for (std::size_t i = 0; i < rows; ++i) {
        require((*this)[i] < count, "classes must be numbered from 0 to their count less 1");
        require(costs[i] >= 0, "costs must not be negative or NaN");
    }
}

void Labels::check(std::size_t rows) const {
    require(signs.size() == rows && costs.size() == rows, "each row needs one sign and one cost");
    for (std::size_t i = 0; i < rows; ++i) {
        require(signs[i] == 1 || signs[i] == -1, "signs must be +1 or -1");
        require(costs[i] >= 0, "costs must not be negative or NaN");
    }
}

}  // namespace spamsvm::svm
