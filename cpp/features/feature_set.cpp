#include "features/feature_set.hpp"

#include <utility>

namespace spamsvm::features {

void FeatureSet::start(Names* names) {
    if (size_ > 0) take();
    names_ = names;
}

std::vector<Id> FeatureSet::take() {
    // Writing four places whether or not there are four bits avoids a branch that no CPU predicts.
    constexpr std::size_t stride = 4;
    constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;
    std::vector<Id> words(size_ + stride);
    std::size_t count = 0;
    for (std::size_t group = 0; group < used_words_.size(); ++group) {
        std::uint64_t used = std::exchange(used_words_[group], 0);
        do {
            for (std::size_t k = 0; k < stride; ++k) {
                words[count] = static_cast<Id>(group * 64) + lowest_bit(used | top_bit);
                count += used != 0;
                used &= used - 1;
            }
        } while (used);
    }
    std::vector<Id> ids(size_);
    Id* next = ids.data();
    for (std::size_t k = 0; k < count; ++k) {
        for (std::uint64_t bits = std::exchange(bits_[words[k]], 0); bits; bits &= bits - 1) {
            *next++ = words[k] * 64 + lowest_bit(bits);
        }
    }
    size_ = 0;
    return ids;
}

void FeatureSet::record_name(Id id, const Family& family, std::string_view token) {
    const std::string prefix = family.name.empty() ? "" : std::string(family.name) + ": ";
    names_->emplace(id, prefix + std::string(token));
}

}  // namespace spamsvm::features
