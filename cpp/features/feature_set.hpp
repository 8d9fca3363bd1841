// A message's features: a set of ids, each a view's number above a hash of a token.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "text/utf8.hpp"

namespace spamsvm::features {

using Id = std::uint32_t;

enum class View : Id { words, headers, structure, text_grams, header_grams, sender };
constexpr std::size_t view_count = 6;
constexpr int hash_bits = 20;
constexpr std::size_t id_count = view_count << hash_bits;

constexpr View view_of(Id id) { return static_cast<View>(id >> hash_bits); }

// FNV-1a over code points or bytes. Stored models depend on it: tests pin its values.
template <class Char>
constexpr std::uint64_t hash(std::basic_string_view<Char> token, std::uint64_t state) {
    for (const Char c : token) {
        state = (state ^ static_cast<std::make_unsigned_t<Char>>(c)) * 0x100000001B3;
    }
    return state;
}

// What a token is a token of, such as the From header or a link's host.
struct Family {
    constexpr Family(View its_view, std::string_view its_name)
        : view(its_view), name(its_name), seed(hash(its_name, 0xCBF29CE484222325) * 31) {}

    constexpr Id id(std::uint64_t token_hash) const {
        const std::uint64_t mixed = (token_hash ^ token_hash >> 32) * 0x9E3779B97F4A7C15;
        return static_cast<Id>(view) << hash_bits | static_cast<Id>(mixed >> (64 - hash_bits));
    }

    View view;
    std::string_view name;
    std::uint64_t seed;
};

using Names = std::unordered_map<Id, std::string>;

// One is reused for many messages, since making one costs more than a message does.
class FeatureSet {
public:
    FeatureSet() : bits_(id_count / 64), used_words_(id_count / 64 / 64) {}

    // Forgets all ids. With `names`, the readable name of each new id is recorded there.
    void start(Names* names);

    // These return whether the id was new.
    bool add(const Family& family, std::string_view token) {
        return add(family, token, hash(token, family.seed));
    }
    bool add(const Family& family, std::u32string_view token) {
        return add(family, token, hash(token, family.seed));
    }
    template <class Token>
    bool add(const Family& family, Token token, std::uint64_t token_hash) {
        const Id id = family.id(token_hash);
        if (__builtin_expect(names_ != nullptr, false)) record_name(id, family, token);
        const std::uint64_t bit = std::uint64_t{1} << id % 64;
        const bool is_new = !(bits_[id / 64] & bit);
        bits_[id / 64] |= bit;
        used_words_[id / 64 / 64] |= std::uint64_t{1} << id / 64 % 64;
        size_ += is_new;
        return is_new;
    }

    template <class Char>
    bool has(const Family& family, std::basic_string_view<Char> token) const {
        const Id id = family.id(hash(token, family.seed));
        return bits_[id / 64] >> id % 64 & 1;
    }

    // The ids in increasing order. This leaves the set empty.
    std::vector<Id> take();

private:
    void record_name(Id id, const Family& family, std::string_view token);
    void record_name(Id id, const Family& family, std::u32string_view token) {
        record_name(id, family, text::to_utf8(token));
    }

    std::vector<std::uint64_t> bits_;
    std::vector<std::uint64_t> used_words_;  // a bit for each word of bits_ that is not 0
    std::uint32_t size_ = 0;
    Names* names_ = nullptr;
};

inline Id lowest_bit(std::uint64_t bits) { return static_cast<Id>(__builtin_ctzll(bits)); }

}  // namespace spamsvm::features
