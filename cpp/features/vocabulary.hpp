#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "features/feature_set.hpp"
#include "span.hpp"

namespace spamsvm::features {

// The ids that training saw. An id's column is the number of smaller ids in the vocabulary.
class Vocabulary {
public:
    static constexpr std::size_t bitmap_bytes = id_count / 8;
    static constexpr std::int32_t absent = -1;

    // Takes a bit for each id. Those past its end, as of a view that came later, are absent.
    explicit Vocabulary(std::string_view bitmap = {});

    Vocabulary with(Span<Id> ids) const;
    std::string bitmap() const;
    std::vector<Id> ids() const;  // of each column
    std::size_t size() const { return size_; }

    std::int32_t column(Id id) const {
        const Block& block = blocks_.at(id / 32);
        const std::uint32_t bit = 1u << id % 32;
        const auto rank =
            static_cast<std::int32_t>(block.before + count_bits(block.bits & (bit - 1)));
        return rank | -static_cast<std::int32_t>(!(block.bits & bit));  // or absent, with no branch
    }

    // Does the same for many ids, sooner.
    void find_columns(Span<Id> ids, std::int32_t* columns) const;

    void prefetch(Id id) const { __builtin_prefetch(blocks_.data() + id / 32); }

    // The columns of a view end where those of the next begin.
    std::size_t end_of_view(std::size_t view) const;

    // Lays out `values`, one for each column of `other`, by this vocabulary's columns.
    std::vector<float> spread(const Vocabulary& other, Span<float> values, float others) const;

private:
    struct Block {
        std::uint32_t bits = 0;
        std::uint32_t before = 0;  // ids in all earlier blocks
    };

    // The builtin is a library call on a CPU that is not known to have the instruction.
    // Where it is known to, the compiler recognises this.
    static std::uint32_t count_bits(std::uint32_t bits) {
        bits -= bits >> 1 & 0x55555555;
        bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
        return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
    }

    void count();

    std::vector<Block> blocks_;
    std::size_t size_ = 0;
};

}  // namespace spamsvm::features
