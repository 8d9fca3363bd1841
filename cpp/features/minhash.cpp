#include "features/minhash.hpp"

#include <algorithm>
#include <cstring>

namespace spamsvm::features {
namespace {

constexpr std::size_t slots = std::tuple_size_v<MinHash>, least_agreeing = 17, fewest_words = 5;
constexpr Id none = Id{1} << hash_bits;

// Each slot in which two sketches differ spoils at most one pair.
constexpr std::size_t least_agreeing_pairs = slots / 2 - (slots - least_agreeing);
constexpr std::size_t bits_a_sketch = 256;

std::size_t agreement(const MinHash& a, const MinHash& b) {
    std::size_t count = 0;
    for (std::size_t k = 0; k < slots; ++k) count += a[k] == b[k];
    return count;
}

std::size_t bit_of_pair(const MinHash& sketch, std::size_t slot, std::size_t bits) {
    const std::uint64_t pair = std::uint64_t{sketch[slot]} << hash_bits | sketch[slot + 1];
    return (pair * 0x9E3779B97F4A7C15 >> 32) % bits;
}

}  // namespace

std::optional<MinHash> minhash_of(Span<Id> ids) {
    MinHash least;
    least.fill(none);
    std::size_t count = 0;
    for (const Id id : ids) {
        if (id >= none) continue;  // not a word
        Id& slot = least[((id + 1) * slots - 1) >> hash_bits];
        slot = std::min(slot, id);
        ++count;
    }
    if (count < fewest_words) return std::nullopt;
    Id next = *std::min_element(least.begin(), least.end());  // the last slot wraps around
    for (std::size_t k = slots; k-- > 0;) next = least[k] = least[k] == none ? next : least[k];
    return least;
}

SketchIndex::SketchIndex(std::string_view sketches) : sketches_(sketches.size() / sizeof(MinHash)) {
    if (sketches_.empty()) return;
    std::memcpy(sketches_.data(), sketches.data(), sketches_.size() * sizeof(MinHash));
    pairs_.resize(bits_a_sketch * sketches_.size());
    for (const MinHash& sketch : sketches_) {
        for (std::size_t k = 0; k < slots; k += 2) {
            pairs_[bit_of_pair(sketch, k, pairs_.size())] = true;
        }
    }
}

std::vector<std::size_t> SketchIndex::near_copies(std::string_view sketch) const {
    std::vector<std::size_t> places;
    if (sketch.size() != sizeof(MinHash) || sketches_.empty()) return places;
    MinHash own;
    std::memcpy(&own, sketch.data(), sizeof own);
    std::size_t known = 0;
    for (std::size_t k = 0; k < slots; k += 2) known += pairs_[bit_of_pair(own, k, pairs_.size())];
    for (std::size_t at = 0; known >= least_agreeing_pairs && at < sketches_.size(); ++at) {
        if (agreement(own, sketches_[at]) >= least_agreeing) places.push_back(at);
    }
    return places;
}

}  // namespace spamsvm::features
