#include "features/feature_set.hpp"

#include <array>
#include <numeric>

namespace spamsvm::features {

namespace {

constexpr std::size_t digit_values = 1 << 12;
static_assert(id_count <= digit_values * digit_values);

// One pass of a radix sort, which is several times as fast here as std::sort.
template <int place>
void sort_by_digit(const Id* source, Id* target, std::size_t size) {
    const auto digit = [](Id id) { return (place ? id / digit_values : id) % digit_values; };
    std::array<std::uint32_t, place ? id_count / digit_values : digit_values> starts{};
    for (std::size_t k = 0; k < size; ++k) ++starts[digit(source[k])];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::uint32_t{0});
    for (std::size_t k = 0; k < size; ++k) target[starts[digit(source[k])]++] = source[k];
}

}  // namespace

void FeatureSet::start(Names* names) {
    for (const Id id : ids()) bits_[id / 64] = 0;
    size_ = 0;
    names_ = names;
}

std::vector<Id> FeatureSet::take(bool in_order) {
    std::vector<Id> ids(ids_.data(), ids_.data() + size_);
    for (const Id id : ids) bits_[id / 64] = 0;
    if (in_order) {
        sort_by_digit<0>(ids.data(), ids_.data(), size_);
        sort_by_digit<1>(ids_.data(), ids.data(), size_);
    }
    size_ = 0;
    return ids;
}

void FeatureSet::record_name(Id id, const Family& family, std::string_view token) {
    const auto entry = names_->find(id);
    if (entry == names_->end() || !entry->second.empty()) return;
    const std::string prefix = family.name.empty() ? "" : std::string(family.name) + ": ";
    entry->second = prefix + std::string(token);
}

}  // namespace spamsvm::features
