#include "features/near_duplicates.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace spamsvm::features {
namespace {

constexpr double least_overlap = 0.8;  // shared words over all words
constexpr std::size_t enough_words = 30, enough_grams = 40;
constexpr std::size_t bands = 8, band_size = 4;

using Sketch = std::array<std::uint64_t, bands * band_size>;

Sketch sketch_of(Span<std::uint32_t> words) {
    Sketch least;
    least.fill(~std::uint64_t{0});
    for (const std::uint32_t word : words) {
        std::uint64_t mixed = (word + std::uint64_t{1}) * 0x9E3779B97F4A7C15;
        mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
        std::uint64_t& bin = least[(mixed >> 32) % least.size()];
        bin = std::min(bin, mixed);
    }
    return least;
}

bool are_alike(Span<std::uint32_t> a, Span<std::uint32_t> b) {
    std::size_t shared = 0;
    for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
        const std::uint32_t left = a[i], right = b[j];
        shared += left == right;
        i += left <= right;
        j += right <= left;
    }
    const std::size_t all = a.size() + b.size() - shared;
    return all > 0 && static_cast<double>(shared) >= least_overlap * static_cast<double>(all);
}

// In a short text, one changed name or number is a large share of the words.
std::vector<std::uint32_t> compared_columns(std::string_view row) {
    std::vector<std::uint32_t> columns;
    if (size_of_view(row, View::words) >= enough_words) {
        unpack_view(row, View::words, columns);
    } else if (size_of_view(row, View::text_grams) >= enough_grams) {
        unpack_view(row, View::text_grams, columns);
    } else {
        Unpacked whole;
        whole.unpack(row);
        columns.assign(whole.all().begin(), whole.all().end());
    }
    return columns;
}

class Groups {
public:
    explicit Groups(std::size_t size) : parents_(size) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    std::size_t first_of(std::size_t row) {
        while (parents_[row] != row) row = parents_[row] = parents_[parents_[row]];
        return row;
    }

    void join(std::size_t a, std::size_t b) {
        a = first_of(a);
        b = first_of(b);
        parents_[std::max(a, b)] = std::min(a, b);
    }

private:
    std::vector<std::size_t> parents_;
};

}  // namespace

std::vector<std::int32_t> near_duplicate_groups(const Matrix& matrix) {
    const auto compared = [&](std::size_t row) { return compared_columns(matrix.row(row)); };
    Groups groups(matrix.rows());
    // Sorted and not hashed, since senders have a say in the keys.
    std::vector<std::pair<std::uint64_t, std::size_t>> keyed_rows;
    keyed_rows.reserve(bands * matrix.rows());
    for (std::size_t row = 0; row < matrix.rows(); ++row) {
        const Sketch sketch = sketch_of(compared(row));
        for (std::size_t band = 0; band < bands; ++band) {
            std::uint64_t key = band;
            for (std::size_t k = 0; k < band_size; ++k)
                key = key * 31 + sketch[band * band_size + k];
            keyed_rows.emplace_back(key, row);
        }
    }
    std::sort(keyed_rows.begin(), keyed_rows.end());
    for (std::size_t k = 1; k < keyed_rows.size(); ++k) {
        const auto [key, row] = keyed_rows[k];
        const auto [key_before, other] = keyed_rows[k - 1];
        if (key == key_before && groups.first_of(other) != groups.first_of(row) &&
            are_alike(compared(other), compared(row))) {
            groups.join(other, row);
        }
    }
    std::vector<std::int32_t> firsts(matrix.rows());
    for (std::size_t row = 0; row < firsts.size(); ++row) {
        firsts[row] = static_cast<std::int32_t>(groups.first_of(row));
    }
    return firsts;
}

}  // namespace spamsvm::features
