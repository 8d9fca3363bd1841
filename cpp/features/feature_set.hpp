// A message's features: a set of ids, each a view's number above a hash of a token.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "span.hpp"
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

using Names = std::map<Id, std::string>;  // not hashed, since a sender can choose the ids

// One is reused for many messages, since making one costs more than a message does.
class FeatureSet {
public:
    FeatureSet() : bits_(id_count / 64) {}

    // Forgets all ids. With `names`, the ids that it lists get their readable names there.
    void start(Names* names);

    void add(const Family& family, std::string_view token) { add_token(family, token); }
    void add(const Family& family, std::u32string_view token) { add_token(family, token); }

    // Returns how many of them were new.
    std::size_t insert(Span<Id> ids) {
        if (size_ + ids.size() > ids_.size()) ids_.resize(2 * (size_ + ids.size()));
        std::uint64_t* const bits = bits_.data();
        Id* const added = ids_.data() + size_;
        std::size_t count = 0;
        for (std::size_t k = 0; k < ids.size(); ++k) {
            const Id id = added[count] = ids[k];  // kept only if new, with no branch to mispredict
            count += ~bits[id / 64] >> id % 64 & 1;
            bits[id / 64] |= std::uint64_t{1} << id % 64;
        }
        size_ += count;
        return count;
    }

    std::size_t size() const { return size_; }
    Span<Id> ids() const { return {ids_.data(), size_}; }

    // Forgets the ids that came after the first `size`.
    void shrink_to(std::size_t size) {
        for (; size_ > size; --size_)
            bits_[ids_[size_ - 1] / 64] ^= std::uint64_t{1} << ids_[size_ - 1] % 64;
    }

    void prefetch(Id id) const { __builtin_prefetch(&bits_[id / 64]); }

    bool records_names() const { return names_ != nullptr; }
    void record_name(Id id, const Family& family, std::string_view token);
    void record_name(Id id, const Family& family, std::u32string_view token) {
        if (names_->count(id)) record_name(id, family, text::to_utf8(token));
    }

    template <class Char>
    bool has(const Family& family, std::basic_string_view<Char> token) const {
        const Id id = family.id(hash(token, family.seed));
        return bits_[id / 64] >> id % 64 & 1;
    }

    // The ids, increasing if `in_order` and otherwise as they came. This leaves the set empty.
    std::vector<Id> take(bool in_order);

private:
    template <class Token>
    void add_token(const Family& family, Token token) {
        const Id id = family.id(hash(token, family.seed));
        if (records_names()) record_name(id, family, token);
        insert({&id, 1});
    }

    std::vector<std::uint64_t> bits_;
    std::vector<Id> ids_;  // the first size_ are those in the set
    std::size_t size_ = 0;
    Names* names_ = nullptr;
};

}  // namespace spamsvm::features
