#include "features/tokens.hpp"

#include <algorithm>

namespace spamsvm::features {
namespace {

constexpr std::size_t gram_size = 4;
constexpr std::size_t most_labels = 5;

}  // namespace

void add_words(FeatureSet& features, const Family& family, std::u32string_view text) {
    for_each_word(text, [&](std::u32string_view word) { features.add(family, word); });
}

std::size_t add_grams(FeatureSet& features, const Family& family, std::u32string_view text,
                      std::size_t budget) {
    const Family own = family;  // a copy stays in registers
    std::uint64_t window = 0;  // the last four characters, 16 bits each
    for (std::size_t end = 1; end <= text.size() && budget > 0; ++end) {
        window = window << 16 ^ text[end - 1];
        if (end < gram_size) continue;
        const std::u32string_view gram(text.data() + end - gram_size, gram_size);
        budget -= features.add(own, gram, (window + own.seed) * 0xD6E8FEB86659FD93);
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
