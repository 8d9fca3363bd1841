#include "features/minhash.hpp"

#include <algorithm>
#include <cstring>

namespace spamsvm::features {
namespace {

constexpr std::size_t slots = std::tuple_size_v<MinHash>, least_agreeing = 17, fewest_words = 5;
constexpr Id none = Id{1} << hash_bits;

}  // namespace

std::optional<MinHash> minhash_of(Span<Id> ids) {
    MinHash least;
    least.fill(none);
    std::size_t count = 0;
    for (const Id id : ids) {
        if (view_of(id) != View::words) continue;
        Id& slot = least[((id + 1) * slots - 1) >> hash_bits];
        slot = std::min(slot, id);
        ++count;
    }
    if (count < fewest_words) return std::nullopt;
    Id next = *std::min_element(least.begin(), least.end());  // the last slot wraps around
    for (std::size_t k = slots; k-- > 0;) next = least[k] = least[k] == none ? next : least[k];
    return least;
}

std::optional<std::size_t> first_near_copy(std::string_view sketch, std::string_view others) {
    if (sketch.size() != sizeof(MinHash)) return std::nullopt;
    MinHash own, other;
    std::memcpy(&own, sketch.data(), sizeof own);
    for (std::size_t at = 0; at < others.size() / sizeof other; ++at) {
        std::memcpy(&other, others.data() + at * sizeof other, sizeof other);
        unsigned agreeing = 0;
        for (std::size_t k = 0; k < slots; ++k) agreeing += own[k] == other[k];
        if (agreeing >= least_agreeing) return at;
    }
    return std::nullopt;
}

}  // namespace spamsvm::features
