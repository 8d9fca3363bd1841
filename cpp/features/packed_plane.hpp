// A hyperplane that works on the packed rows of a Matrix, whose values are never spelled out.
//
// A value is its column's scale times a factor for its row and view. With the scales folded into
// the weights, a product with a row is, for each view, a factor times a plain sum of weights.
#pragma once

#include <optional>
#include <vector>

#include "features/matrix.hpp"
#include "svm/linear/linear_dual.hpp"

namespace spamsvm::features {

// Unpacks one row at a time, and remembers the factors of each. It borrows what it is given.
class RowReader {
public:
    RowReader(const Matrix& matrix, Span<float> its_scales);

    const PerView<float>& open(std::size_t i);  // returns the row's factors
    Span<std::uint32_t> columns(std::size_t view) const { return row_.view(view); }
    const Matrix& matrix() const { return matrix_; }

    const Span<float> scales;

private:
    const Matrix& matrix_;
    std::vector<std::optional<PerView<float>>> factors_;
    Unpacked row_;
    std::optional<std::size_t> open_row_;
};

// It has what svm::Hyperplane has.
struct PackedPlane {
    PackedPlane(RowReader& its_rows, Span<float> plain_weights, double its_bias, double bias_scale);

    double score(std::size_t i) const;
    void add(std::size_t i, double coefficient);
    svm::Parabola along_change_from(const PackedPlane& earlier) const;
    std::vector<float> plain_weights() &&;

    RowReader& rows;
    std::vector<float> weights;  // times the scales
    double bias, squared_bias_scale;
};

}  // namespace spamsvm::features
