#include "features/tokens.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "text/spelling.hpp"

namespace spamsvm::features {
namespace {

constexpr std::size_t gram_size = 4;
constexpr std::size_t most_labels = 5;

}  // namespace

std::size_t hash_words(std::u32string_view text, std::size_t& at, std::uint64_t seed,
                       HashedWord* room) {
    std::size_t end = std::min(at + words_at_a_time - 1, text.size());
    while (end < text.size() && in_word(text[end - 1]) && in_word(text[end])) ++end;
    std::size_t count = 0;
    std::uint64_t state = 0;
    std::size_t size = 0;  // of the word that the last character was in
    for (std::size_t k = std::exchange(at, end); k < end; ++k) {
        const char32_t c = text[k];
        const bool is_letter = in_word(c);
        if (is_unspaced(c) || size >= longest_word) {
            if (is_letter) continue;
            count += std::exchange(size, 0) > 0;
            const bool is_pair = is_unspaced(c) && k + 1 < text.size() && is_unspaced(text[k + 1]);
            room[count] = {hash(text.substr(k, 1u + is_pair), seed), static_cast<std::uint32_t>(k),
                           1u + is_pair};
            count += c != ' ';
            continue;
        }
        const std::uint64_t goes_on =
            0 - static_cast<std::uint64_t>(is_letter & (size > 0));  // a mask
        count += !is_letter & (size > 0);
        state = hash(std::u32string_view(&c, 1), seed ^ ((seed ^ state) & goes_on));
        size &= goes_on;
        room[count] = {state, static_cast<std::uint32_t>(k - size),
                       static_cast<std::uint32_t>(size + 1)};
        count += !is_letter & (c != ' ');
        size += is_letter;
    }
    return count + (size > 0);
}

void WordList::append(Span<HashedWord> words, const Family& family, std::size_t offset) {
    const std::size_t size = ids.size();
    ids.resize(size + words.size());
    starts.resize(ids.size());
    for (std::size_t k = 0; k < words.size(); ++k) {
        ids[size + k] = family.id(words[k].hash);
        starts[size + k] = static_cast<std::uint32_t>(offset) + words[k].start;
    }
}

WordCount add_words(FeatureSet& features, const Family& family, std::u32string_view text,
                    WordList* list, std::size_t offset) {
    WordCount count;
    std::size_t lone_letters = 0;
    std::array<Id, words_at_a_time> ids;
    for_hashed_words(text, family.seed, [&](Span<HashedWord> words) {
        for (std::size_t k = 0; k < words.size(); ++k) {
            features.prefetch(ids[k] = family.id(words[k].hash));
            const char32_t first = text[words[k].start];
            const bool is_long = words[k].size > 1, is_word = is_long | in_word(first);
            count.all += is_word;
            lone_letters = (lone_letters + (is_word & (first > '9'))) * !is_long;
            count.may_be_spelled |= lone_letters >= text::least_spelled_letters;
        }
        for (std::size_t k = 0; features.records_names() && k < words.size(); ++k)
            features.record_name(ids[k], family, text.substr(words[k].start, words[k].size));
        if (list) list->append(words, family, offset);
        features.insert({ids.data(), words.size()});
    });
    return count;
}

std::size_t add_grams(FeatureSet& features, const Family& family, std::u32string_view text,
                      std::size_t budget) {
    std::array<Id, 128> ids;   // a few at a time, so that hashing need not wait for memory
    std::uint64_t window = 0;  // the last four characters, 16 bits each
    for (const char32_t c : text.substr(0, gram_size - 1)) window = window << 16 ^ c;
    for (std::size_t start = 0; start + gram_size <= text.size() && budget > 0;) {
        const std::size_t count =
            std::min({ids.size(), budget, text.size() - gram_size + 1 - start});
        for (std::size_t k = 0; k < count; ++k) {
            window = window << 16 ^ text[start + k + gram_size - 1];
            ids[k] = family.id((window + family.seed) * 0xD6E8FEB86659FD93);
            features.prefetch(ids[k]);
        }
        for (std::size_t k = 0; features.records_names() && k < count; ++k) {
            features.record_name(ids[k], family, text.substr(start + k, gram_size));
        }
        budget -= features.insert({ids.data(), count});
        start += count;
    }
    return budget;
}

bool is_ipv4_address(std::u32string_view host) {
    const auto allowed = [](char32_t c) { return c == '.' || text::is_digit(c); };
    return std::all_of(host.begin(), host.end(), allowed) &&
           std::count(host.begin(), host.end(), '.') == 3;
}

void add_host(FeatureSet& features, const Family& family, std::u32string_view host) {
    features.add(family, host);
    const bool numeric = is_ipv4_address(host);
    std::size_t dot = host.size();
    for (std::size_t labels = 0; labels < most_labels && dot > 0; ++labels) {
        if ((dot = host.rfind('.', dot - 1)) == host.npos) break;
        features.add(family, numeric ? host.substr(0, dot + 1) : host.substr(dot + 1));
    }
}

}  // namespace spamsvm::features
