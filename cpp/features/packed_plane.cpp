#include "features/packed_plane.hpp"

#include <utility>

namespace spamsvm::features {

RowReader::RowReader(const Matrix& matrix, Span<float> its_scales)
    : scales(its_scales), matrix_(matrix), factors_(matrix.rows()) {
    matrix.require_one_for_each_column(scales);
}

const PerView<float>& RowReader::open(std::size_t i) {
    if (std::exchange(open_row_, i) != i) row_.unpack(matrix_.row(i));
    if (!factors_[i]) {
        const PerView<double> factors = matrix_.normaliser(i, row_, scales).factors;
        std::copy(factors.begin(), factors.end(), factors_[i].emplace().begin());
    }
    return *factors_[i];
}

PackedPlane::PackedPlane(RowReader& its_rows, Span<float> plain_weights, double its_bias,
                         double bias_scale)
    : rows(its_rows),
      weights(plain_weights.begin(), plain_weights.end()),
      bias(its_bias),
      squared_bias_scale(bias_scale * bias_scale) {
    rows.matrix().require_one_for_each_column(plain_weights);
    for (std::size_t j = 0; j < weights.size(); ++j) weights[j] *= rows.scales[j];
}

std::vector<float> PackedPlane::plain_weights() && {
    for (std::size_t j = 0; j < weights.size(); ++j) weights[j] /= rows.scales[j];
    return std::move(weights);
}

double PackedPlane::score(std::size_t i) const {
    const PerView<float>& factors = rows.open(i);
    const auto weight = [w = weights.data()](std::uint32_t j) { return w[j]; };
    double score = bias;
    for (std::size_t v = 0; v < view_count; ++v)
        score += factors[v] * sum_over(rows.columns(v), weight);
    return score;
}

void PackedPlane::add(std::size_t i, double coefficient) {
    if (coefficient == 0) return;
    const PerView<float>& factors = rows.open(i);
    float* const w = weights.data();
    const float* const scales = rows.scales.data();
    for (std::size_t v = 0; v < view_count; ++v) {
        const auto factor = static_cast<float>(coefficient * factors[v]);
        const Span<std::uint32_t> columns = rows.columns(v);
        svm::vectorised([=]() SPAMSVM_INLINE {
#pragma GCC unroll 8
            for (const std::uint32_t j : columns) w[j] += factor * scales[j] * scales[j];
        });
    }
    bias += coefficient * squared_bias_scale;
}

svm::Parabola PackedPlane::along_change_from(const PackedPlane& earlier) const {
    using namespace svm;
    return vectorised([&]() SPAMSVM_INLINE {
        Doubles slope{}, curvature{};
        std::size_t j = 0;
        for (; j + lanes <= weights.size(); j += lanes) {
            const auto inverse = 1 / load<FourFloats>(&rows.scales[j]),
                       now = load<FourFloats>(&weights[j]);
            const FourFloats direction = (now - load<FourFloats>(&earlier.weights[j])) * inverse;
            slope += __builtin_convertvector(now * inverse * direction, Doubles);
            curvature += __builtin_convertvector(direction * direction, Doubles);
        }
        for (; j < weights.size(); ++j) {
            const double direction = (weights[j] - earlier.weights[j]) / rows.scales[j];
            slope[0] += weights[j] / rows.scales[j] * direction;
            curvature[0] += direction * direction;
        }
        return Parabola{sum_of(slope), sum_of(curvature)};
    });
}

}  // namespace spamsvm::features
