#include "features/tokens.hpp"

#include <algorithm>
#include <array>

#include "text/spelling.hpp"

namespace spamsvm::features {
namespace {

constexpr std::size_t gram_size = 4;
constexpr std::size_t most_labels = 5;

}  // namespace

WordCount add_words(FeatureSet& features, const Family& family, std::u32string_view text) {
    WordCount count;
    std::size_t lone_letters = 0;
    for_each_word(text, [&](std::u32string_view word) {
        features.add(family, word);
        const bool is_long = word.size() > 1, is_word = is_long || in_word(word[0]);
        count.all += is_word;
        lone_letters = is_long ? 0 : lone_letters + (is_word & (word[0] > '9'));
        count.may_be_spelled |= lone_letters >= text::least_spelled_letters;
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
