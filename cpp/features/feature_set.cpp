#include "features/feature_set.hpp"

#include <utility>

namespace spamsvm::features {

void FeatureSet::start(Names* names) {
    if (size_ > 0) take();
    names_ = names;
}

std::vector<Id> FeatureSet::take() {
    std::vector<Id> ids(size_);
    Id* next = ids.data();
    for (std::size_t group = 0; group < used_words_.size(); ++group) {
        for (auto used = std::exchange(used_words_[group], 0); used;) {
            const std::size_t word = group * 64 + pop_lowest_bit(used);
            for (auto bits = std::exchange(bits_[word], 0); bits;) {
                *next++ = static_cast<Id>(word * 64 + pop_lowest_bit(bits));
            }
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
