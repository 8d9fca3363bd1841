#include "features/feature_set.hpp"

namespace spamsvm::features {

void FeatureSet::start(Names* names) {
    if (size_ > 0) take();
    names_ = names;
}

std::vector<Id> FeatureSet::take() {
    std::vector<Id> ids(size_);
    Id* next = ids.data();
    for (std::size_t group = 0; group < used_words_.size(); ++group) {
        while (used_words_[group]) {
            const std::size_t word = group * 64 + pop_lowest_bit(used_words_[group]);
            while (bits_[word]) *next++ = static_cast<Id>(word * 64 + pop_lowest_bit(bits_[word]));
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
