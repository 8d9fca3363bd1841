#include "features/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include "svm/core/simd.hpp"

namespace spamsvm::features {
namespace {

// Chosen by replay.
constexpr float smoothing = 0.25f;
constexpr float least_scale = 0.3f;

constexpr int rare = 32;

}  // namespace

void Matrix::require_indexed(bool wanted) const {
    if (indexed_ != wanted) throw std::logic_error("add rows, index them once, then read them");
}

void Matrix::require_one_for_each_column(Span<float> values) const {
    require_indexed(true);
    if (values.size() != columns()) throw std::invalid_argument("each column needs a value");
}

void Matrix::add_row(std::string_view packed_ids) {
    require_indexed(false);
    rows_.emplace_back(packed_ids);
}

Vocabulary Matrix::extend(const Vocabulary& vocabulary) const {
    require_indexed(false);
    std::string bitmap = vocabulary.bitmap();  // half the size, and so quicker to fill
    auto* const bytes = reinterpret_cast<unsigned char*>(bitmap.data());
    Unpacked ids;
    for (const std::string& row : rows_) {
        ids.unpack(row);
        for (const Id id : ids.all()) {
            if (id >= id_count) throw std::invalid_argument("a vector's ids must be in range");
            bytes[id / 8] |= static_cast<unsigned char>(1 << id % 8);
        }
    }
    return Vocabulary(bitmap);
}

void Matrix::index(const Vocabulary& vocabulary) {
    require_indexed(false);
    Unpacked numbers;
    for (std::string& row : rows_) {
        numbers.unpack(row);
        unseen_.push_back(svm::vectorised([&]() SPAMSVM_INLINE {
            return numbers.renumber([&](Id id) { return vocabulary.column(id); });
        }));
        row = numbers.packed();
    }
    unseen_column_ = vocabulary.size();
    indexed_ = true;
}

Scaling Matrix::log_count_scaling(Span<std::int8_t> signs) const {
    require_indexed(true);
    if (signs.size() != rows()) throw std::invalid_argument("each row needs one sign");
    // The counts are made where the result will be. A float counts exactly up to 16 million.
    Scaling scaling{std::vector<float>(columns()), std::vector<float>(columns())};
    auto &in_ham = scaling.scales, &in_spam = scaling.prior;
    float ham = 0, spam = 0;
    Unpacked row;
    for (std::size_t i = 0; i < rows(); ++i) {
        if (signs[i] == 0) continue;
        ++(signs[i] > 0 ? spam : ham);
        float* const counts = (signs[i] > 0 ? in_spam : in_ham).data();
        row.unpack(rows_[i]);
        for (const std::uint32_t column : row.all()) ++counts[column];
    }
    // The smaller class gets less smoothing. With three spam, the full amount would make every
    // rare feature of the ham look like spam.
    const auto smoothing_for = [](float own, float other) {
        const float share = std::max(own, 1.0f) / std::max(other, 1.0f);
        return smoothing * std::pow(std::min(share, 1.0f), 0.25f);
    };
    const float for_ham = smoothing_for(ham, spam), for_spam = smoothing_for(spam, ham);
    const auto scaled = [&](float of_ham, float of_spam) -> std::pair<float, float> {
        if (of_ham + of_spam == 0) return {unseen_scale, 0};
        const float ratio = std::log(((of_spam + for_spam) / (spam + for_spam)) /
                                     ((of_ham + for_ham) / (ham + for_ham)));
        return {std::abs(ratio) + least_scale, prior_strength * ratio};
    };
    std::array<std::pair<float, float>, rare * rare> of_rare;  // nearly all features are
    for (int k = 0; k < rare * rare; ++k)
        of_rare[static_cast<std::size_t>(k)] =
            scaled(static_cast<float>(k / rare), static_cast<float>(k % rare));
    for (std::size_t j = 0; j < columns(); ++j) {
        std::tie(scaling.scales[j], scaling.prior[j]) =
            std::max(in_ham[j], in_spam[j]) < rare
                ? of_rare[static_cast<std::size_t>(in_ham[j] * rare + in_spam[j])]
                : scaled(in_ham[j], in_spam[j]);
    }
    return scaling;
}

Normaliser Matrix::normaliser(std::size_t i, const Unpacked& row, Span<float> scales) const {
    PerView<double> squares;
    for (std::size_t v = 0; v < view_count; ++v)
        squares[v] = sum_over(row.view(v), [=](std::uint32_t j) { return scales[j] * scales[j]; });
    return {squares, unseen_[i]};
}

SparseRows Matrix::expanded(Span<float> scales) const {
    require_indexed(true);
    if (!scales.empty()) require_one_for_each_column(scales);
    std::size_t size = rows();
    for (const std::string& row : rows_) {
        for (std::size_t v = 0; v < view_count; ++v)
            size += size_of_view(row, static_cast<View>(v));
    }
    SparseRows sparse;
    sparse.columns.reserve(size);
    sparse.values.reserve(size);
    Unpacked row;
    for (std::size_t i = 0; i < rows(); ++i) {
        row.unpack(rows_[i]);
        sparse.columns.insert(sparse.columns.end(), row.all().begin(), row.all().end());
        double unseen = std::sqrt(std::accumulate(unseen_[i].begin(), unseen_[i].end(), 0.0));
        if (scales.empty()) {
            sparse.values.resize(sparse.columns.size(), 1);
        } else {
            const Normaliser lengths = normaliser(i, row, scales);
            for (std::size_t v = 0; v < view_count; ++v) {
                const auto factor = static_cast<float>(lengths.factors[v]);
                for (const std::uint32_t j : row.view(v))
                    sparse.values.push_back(factor * scales[j]);
            }
            unseen = lengths.unseen_length;
        }
        if (unseen_[i] != Counts{}) {
            sparse.columns.push_back(static_cast<std::int32_t>(unseen_column_));
            sparse.values.push_back(static_cast<float>(unseen));
        }
        sparse.offsets.push_back(static_cast<std::int64_t>(sparse.columns.size()));
    }
    return sparse;
}

}  // namespace spamsvm::features
