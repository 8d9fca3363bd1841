// A row's increasing numbers in about 13 bits each: the gaps between those of one view all get as
// many bits as the widest needs. Training holds all mail in this form, and so does the cache.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "features/normalising.hpp"

namespace spamsvm::features {

// Ids or columns, view after view. One is reused for many rows.
class Unpacked {
public:
    // Throws unless the ids increase and are in range.
    void assign(Span<Id> ids);
    // Throws if the sizes in `packed` do not add up.
    void unpack(std::string_view packed);
    std::string packed() const;

    Span<std::uint32_t> all() const { return {numbers_.data(), ends_.back()}; }
    Span<std::uint32_t> view(std::size_t v) const {
        return all().slice(v ? ends_[v - 1] : 0, ends_[v]);
    }

    // Replaces each number by what `renumbered` makes of it, and counts those that it makes
    // negative.
    template <class Renumbered>
    PerView<std::uint32_t> renumber(const Renumbered& renumbered) {
        PerView<std::uint32_t> dropped{};
        std::size_t read = 0, written = 0;
        for (std::size_t v = 0; v < view_count; ++v) {
            const std::size_t dropped_before = read - written;
            for (; read < ends_[v]; ++read) {
                const std::int32_t number = renumbered(numbers_[read]);
                numbers_[written] = static_cast<std::uint32_t>(number);
                written += number >= 0;
            }
            dropped[v] = static_cast<std::uint32_t>(read - written - dropped_before);
            ends_[v] = written;
        }
        return dropped;
    }

private:
    std::vector<std::uint32_t> numbers_;  // it only grows
    PerView<std::size_t> ends_{};
};

// These two read only one view of a row that is known to be sound.
std::size_t size_of_view(std::string_view packed, View view);
void unpack_view(std::string_view packed, View view, std::vector<std::uint32_t>& numbers);

}  // namespace spamsvm::features
