#include "features/links.hpp"

#include <algorithm>

#include "features/tokens.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr Family link_host(View::structure, "link host");
constexpr Family link_path(View::structure, "link path");
constexpr Family link_trait(View::structure, "link");

constexpr std::size_t longest_scheme = 10;
constexpr std::size_t longest_path = 100;
constexpr std::size_t longest_path_word = 16;

struct Url {
    Text scheme, host, path;
    bool has_user = false, has_port = false;

    explicit Url(Text url) {
        const std::size_t colon = url.substr(0, longest_scheme + 1).find_first_of(U":.");
        if (colon != url.npos && url[colon] == ':') {
            scheme = url.substr(0, colon);
            url.remove_prefix(colon + 1);
        }
        url.remove_prefix(std::min(url.find_first_not_of(U"/\\"), url.size()));
        host = url.substr(0, url.find_first_of(U"/\\?# "));
        path = url.substr(host.size(), longest_path);
        has_user = host.find('@') != host.npos && scheme != U"mailto";
        host.remove_prefix(host.rfind('@') + 1);
        has_port = host.find(':') != host.npos;
        host = host.substr(0, host.find(':'));
        while (!host.empty() && !in_word(host.back())) host.remove_suffix(1);
    }
};

bool ends_url(char32_t c) {
    return c == ' ' || c == '"' || c == '<' || c == '>' || c == ')' || c == ']' || is_unspaced(c);
}

// Where the next "://" or "www." begins. Whole blocks are tested at once, which vectorises.
std::size_t next_link(Text text, std::size_t at) {
    constexpr std::size_t block = 32, reach = 4;
    const auto begins = [chars = text.data()](std::size_t k) -> unsigned {
        return ((chars[k] == ':') & (chars[k + 1] == '/') & (chars[k + 2] == '/')) |
               ((chars[k] == 'w') & (chars[k + 1] == 'w') & (chars[k + 2] == 'w') &
                (chars[k + 3] == '.'));
    };
    for (; at + block + reach <= text.size(); at += block) {
        unsigned found = 0;
        for (std::size_t k = 0; k < block; ++k) found |= begins(at + k);
        if (found) break;
    }
    while (at + reach < text.size() && !begins(at)) ++at;
    return at + reach < text.size() ? at : text.size();
}

bool looks_like_a_host(Text host) {
    const Text ending = host.substr(host.rfind('.') + 1);
    const auto allowed = [](char32_t c) { return in_word(c) || c == '.' || c == '-'; };
    return ending.size() >= 2 && ending.size() < host.size() &&
           std::all_of(ending.begin(), ending.end(), text::is_alpha<char32_t>) &&
           std::all_of(host.begin(), host.end(), allowed);
}

}  // namespace

void add_link(FeatureSet& features, Text link) {
    const Url url(link);
    if (!url.scheme.empty()) features.add(link_trait, url.scheme);
    if (url.has_user) features.add(link_trait, "has a user name");
    if (url.has_port) features.add(link_trait, "has a port");
    if (is_ipv4_address(url.host)) features.add(link_trait, "numeric host");
    if (url.scheme == U"cid" || url.scheme == U"data") return;
    if (!url.host.empty()) add_host(features, link_host, url.host);
    text::for_each_run(url.path, in_word, [&](Text word) {
        if (word.size() <= longest_path_word) features.add(link_path, word);
    });
}

std::size_t add_links_in_text(FeatureSet& features, Text text, std::size_t most) {
    std::size_t count = 0;
    for (std::size_t at = 0; count < most && (at = next_link(text, at)) < text.size();
         ++count, ++at) {
        std::size_t start = at;
        while (text[at] == ':' && start > 0 && text::is_alpha(text[start - 1])) --start;
        while (at < text.size() && !ends_url(text[at])) ++at;
        add_link(features, text.substr(start, at - start));
    }
    return count;
}

bool has_links(const FeatureSet& features) {
    return features.has(link_trait, Text(U"http")) || features.has(link_trait, Text(U"https"));
}

bool links_to(const FeatureSet& features, std::string_view site) {
    return features.has(link_host, site);
}

bool names_another_host(Text text, Text link, const PublicSuffixes& suffixes) {
    const Url target(link);
    bool differs = false;
    text::for_each_piece(text, ' ', [&](Text word) {
        const Url named(word);
        if (differs || named.has_user || !looks_like_a_host(named.host)) return;
        differs = !suffixes.are_one_site(text::to_utf8(named.host), text::to_utf8(target.host));
    });
    return differs && !target.host.empty();
}

}  // namespace spamsvm::features
