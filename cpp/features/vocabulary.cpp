#include "features/vocabulary.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "svm/core/simd.hpp"

namespace spamsvm::features {

Vocabulary::Vocabulary(std::string_view bitmap) : blocks_(id_count / 32) {
    if (bitmap.empty()) return;
    if (bitmap.size() > bitmap_bytes) throw std::invalid_argument("the bitmap is too long");
    for (std::size_t i = 0; i < bitmap.size() / 4; ++i)
        std::memcpy(&blocks_[i].bits, &bitmap[4 * i], 4);
    count();
}

void Vocabulary::count() {
    size_ = 0;
    for (Block& block : blocks_) {
        block.before = static_cast<std::uint32_t>(size_);
        size_ += count_bits(block.bits);
    }
}

void Vocabulary::find_columns(Span<Id> ids, std::int32_t* columns) const {
    constexpr std::size_t lookahead = 32;
    svm::vectorised([=]() SPAMSVM_INLINE {
        for (std::size_t k = 0; k < ids.size(); ++k) {
            prefetch(ids[std::min(k + lookahead, ids.size() - 1)]);
            columns[k] = column(ids[k]);
        }
    });
}

Vocabulary Vocabulary::with(Span<Id> ids) const {
    Vocabulary larger = *this;
    for (const Id id : ids) larger.blocks_.at(id / 32).bits |= 1u << id % 32;
    larger.count();
    return larger;
}

std::string Vocabulary::bitmap() const {
    std::string bitmap(bitmap_bytes, '\0');
    for (std::size_t i = 0; i < blocks_.size(); ++i)
        std::memcpy(&bitmap[4 * i], &blocks_[i].bits, 4);
    return bitmap;
}

std::size_t Vocabulary::end_of_view(std::size_t view) const {
    return view + 1 == view_count ? size_ : blocks_[((view + 1) << hash_bits) / 32].before;
}

std::vector<Id> Vocabulary::ids() const {
    std::vector<Id> ids;
    ids.reserve(size_);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
        for (std::uint32_t bits = blocks_[i].bits; bits; bits &= bits - 1) {
            ids.push_back(static_cast<Id>(32 * i) + static_cast<Id>(__builtin_ctz(bits)));
        }
    }
    return ids;
}

std::vector<float> Vocabulary::spread(const Vocabulary& other, Span<float> values,
                                      float others) const {
    if (values.size() < other.size()) throw std::invalid_argument("each column needs a value");
    std::vector<float> spread;
    spread.reserve(size_ + 1);
    for (const Id id : ids()) {
        const std::int32_t from = other.column(id);
        spread.push_back(from == absent ? others : values[static_cast<std::size_t>(from)]);
    }
    spread.push_back(others);
    return spread;
}

}  // namespace spamsvm::features
