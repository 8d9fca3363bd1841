#include "features/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace spamsvm::features {
namespace {

// Chosen by replay; docs/figures.md has what was tried.
constexpr float smoothing = 0.25f;
constexpr float least_scale = 0.3f;
constexpr float prior_strength = 0.013f;

constexpr std::size_t lookahead = 32;

}  // namespace

Matrix::Matrix(std::size_t capacity) { entries_.reserve(capacity); }

void Matrix::require_indexed(bool wanted) const {
    if (indexed_ != wanted) throw std::logic_error("add rows, index them once, then set values");
}

Span<std::uint32_t> Matrix::row(std::size_t i) const {
    return columns().slice(static_cast<std::size_t>(offsets_.at(i)),
                           static_cast<std::size_t>(offsets_.at(i + 1)));
}

Span<std::uint32_t> Matrix::columns(std::size_t i, View view) const {
    const Span<std::uint32_t> all = row(i);
    const auto number = static_cast<std::size_t>(view);
    const auto* first =
        std::lower_bound(all.begin(), all.end(), number ? view_ends_[number - 1] : 0);
    const auto* last = std::lower_bound(first, all.end(), view_ends_[number]);
    return {first, static_cast<std::size_t>(last - first)};
}

void Matrix::add_row(Span<Id> ids) {
    require_indexed(false);
    bool in_order = ids.empty() || ids[ids.size() - 1] < id_count;
    for (std::size_t k = 1; k < ids.size(); ++k) in_order &= ids[k - 1] < ids[k];
    if (!in_order) throw std::invalid_argument("a vector's ids must increase and be in range");
    entries_.insert(entries_.end(), ids.begin(), ids.end());
    offsets_.push_back(static_cast<std::int64_t>(entries_.size()));
}

void Matrix::index(const Vocabulary& vocabulary) {
    require_indexed(false);
    for (std::size_t view = 0; view < view_count; ++view) {
        view_ends_[view] = static_cast<std::uint32_t>(vocabulary.end_of_view(view));
    }
    unseen_.resize(rows());
    std::size_t read = 0, written = 0;
    for (std::size_t i = 0; i < rows(); ++i) {
        for (const auto end = static_cast<std::size_t>(offsets_[i + 1]); read < end; ++read) {
            vocabulary.prefetch(entries_[std::min(read + lookahead, entries_.size() - 1)]);
            const Id id = entries_[read];
            const std::int32_t column = vocabulary.column(id);
            entries_[written] = static_cast<std::uint32_t>(column);
            written += column != Vocabulary::absent;
            if (column == Vocabulary::absent) ++unseen_[i][id >> hash_bits];
        }
        if (unseen_[i] != Counts{}) entries_[written++] = view_ends_.back();
        offsets_[i + 1] = static_cast<std::int64_t>(written);
    }
    entries_.resize(written);
    values_.resize(written);
    indexed_ = true;
}

Scaling Matrix::log_count_scaling(Span<std::int8_t> signs) const {
    require_indexed(true);
    if (signs.size() != rows()) throw std::invalid_argument("each row needs one sign");
    std::vector<std::array<std::uint32_t, 2>> counts(view_ends_.back() + 1);
    std::array<float, 2> totals{smoothing, smoothing};
    for (std::size_t i = 0; i < rows(); ++i) {
        if (signs[i] == 0) continue;
        const bool spam = signs[i] > 0;
        ++totals[spam];
        for (const std::uint32_t column : row(i)) ++counts[column][spam];
    }
    Scaling scaling{std::vector(counts.size(), unseen_scale), std::vector(counts.size(), 0.0f)};
    const auto share = [&](std::size_t column, bool spam) {
        return (static_cast<float>(counts[column][spam]) + smoothing) / totals[spam];
    };
    for (std::size_t column = 0; column + 1 < counts.size(); ++column) {
        if (counts[column][0] + counts[column][1] == 0) continue;
        const float ratio = std::log(share(column, true) / share(column, false));
        scaling.scales[column] = std::abs(ratio) + least_scale;
        scaling.prior[column] = prior_strength * ratio;
    }
    return scaling;
}

void Matrix::set_scaled_values(Span<float> scales) {
    require_indexed(true);
    if (scales.size() != view_ends_.back() + 1)
        throw std::invalid_argument("each column needs a scale");
    for (std::size_t i = 0; i < rows(); ++i) scale_row(i, scales);
}

void Matrix::scale_row(std::size_t i, Span<float> scales) {
    const auto values_of = [&](Span<std::uint32_t> some) {
        return values_.data() + (some.data() - entries_.data());
    };
    PerView<Span<std::uint32_t>> views;
    PerView<double> squares{};
    for (std::size_t v = 0; v < view_count; ++v) {
        views[v] = columns(i, static_cast<View>(v));
        float* value = values_of(views[v]);
        double sum = 0;
        for (const std::uint32_t column : views[v]) {
            *value++ = scales[column];
            sum += scales[column] * scales[column];
        }
        squares[v] = sum;
    }
    const Normaliser normaliser(squares, unseen_[i]);
    for (std::size_t v = 0; v < view_count; ++v) {
        float* values = values_of(views[v]);
        const auto factor = static_cast<float>(normaliser.factors[v]);
        for (std::size_t k = 0; k < views[v].size(); ++k) values[k] *= factor;
    }
    if (unseen_[i] != Counts{}) {
        values_of(row(i))[row(i).size() - 1] = static_cast<float>(normaliser.unseen_length);
    }
}

void Matrix::set_binary_values() {
    require_indexed(true);
    std::fill(values_.begin(), values_.end(), 1.0f);
    for (std::size_t i = 0; i < rows(); ++i) {
        const auto unseen =
            static_cast<float>(std::accumulate(unseen_[i].begin(), unseen_[i].end(), 0u));
        if (unseen > 0) values_[static_cast<std::size_t>(offsets_[i + 1]) - 1] = std::sqrt(unseen);
    }
}

}  // namespace spamsvm::features
