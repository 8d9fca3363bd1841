#include "features/links.hpp"

#include <algorithm>

#include "features/headers.hpp"
#include "features/tokens.hpp"
#include "features/url.hpp"
#include "features/wrappers.hpp"
#include "svm/core/simd.hpp"
#include "text/folding.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr Family link_host(View::structure, "link host");
constexpr Family link_path(View::structure, "link path");
constexpr Family link_trait(View::structure, "link");

constexpr std::size_t longest_path_word = 16;
constexpr std::size_t enough_after_host = 400;  // bytes, for the part of a path that is read
constexpr std::size_t most_hosts = 50;
constexpr int most_wrappers = 6;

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
    at = svm::vectorised([=]() SPAMSVM_INLINE {
        std::size_t start = at;
        for (; start + block + reach <= text.size(); start += block) {
            unsigned found = 0;
            for (std::size_t k = 0; k < block; ++k) found |= begins(start + k);
            if (found) break;
        }
        return start;
    });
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

// Folding is slow, and links that track their readers are long.
std::u32string folded_start(std::string_view link) {
    const std::size_t path = link.find('/', link.find_first_not_of("/\\", link.find(':') + 1));
    if (path != link.npos) link = link.substr(0, path + enough_after_host);
    text::Disguises ignored;
    return text::fold(link, ignored);
}

// A browser drops these wherever they stand.
std::string without_line_breaks(std::string_view link) {
    std::string rest(link);
    const auto is_break = [](char c) { return c == '\t' || c == '\n' || c == '\r'; };
    rest.erase(std::remove_if(rest.begin(), rest.end(), is_break), rest.end());
    return rest;
}

void add_url(FeatureSet& features, const Url& url) {
    if (!url.scheme.empty()) features.add(link_trait, url.scheme);
    if (url.has_user) features.add(link_trait, "has a user name");
    if (url.has_port) features.add(link_trait, "has a port");
    if (url.is_numeric) features.add(link_trait, "numeric host");
    if (url.scheme == U"cid" || url.scheme == U"data") return;
    if (!url.host().empty()) add_host(features, link_host, url.host());
    text::for_each_run(url.path, in_word, [&](Text word) {
        if (word.size() <= longest_path_word) features.add(link_path, word);
    });
}

}  // namespace

void LinkReader::read(std::string_view target, std::string_view shown) {
    const std::string host = follow(without_line_breaks(target.substr(0, longest_link)), true);
    // A wrapper that is shown as it is can be too long for its target to be read from the text.
    if (shown.size() >= longest_link_text && target.substr(0, shown.size()) == shown) return;
    if (!host.empty() && shown.find('.') != shown.npos && names_another_host(shown, host)) {
        features_.add(disguise, "link text names another host");
    }
}

std::size_t LinkReader::read_in_text(Text text, std::size_t most) {
    std::size_t count = 0;
    for (std::size_t at = 0; count < most && (at = next_link(text, at)) < text.size();
         ++count, ++at) {
        std::size_t start = at;
        while (text[at] == ':' && start > 0 && text::is_alpha(text[start - 1])) --start;
        while (at < text.size() && !ends_url(text[at])) ++at;
        follow(text::to_utf8(text.substr(start, std::min(at - start, longest_link))), true);
    }
    return count;
}

std::string LinkReader::follow(std::string_view link, bool adds_features) {
    std::string inner, destination;
    bool is_known = true;  // that the link leads here
    for (int wrappers = 0;; ++wrappers, link = inner) {
        const std::u32string folded = folded_start(link);
        const Url url(folded);
        const std::string host = text::to_utf8(url.host());
        if (is_known) destination = host;
        const bool may_wrap = wrappers < most_wrappers && url.scheme != U"data";
        std::optional<Wrapped> wrapped = may_wrap ? unwrap(link, host, suffixes_) : std::nullopt;
        if (adds_features && !(wrapped && wrapped->kind == Wrapped::by_gateway)) {
            add_url(features_, url);
            if (wrapped && wrapped->kind == Wrapped::by_redirector)
                features_.add(link_trait, "redirected");
        }
        if (!wrapped) {
            const bool is_web =
                url.scheme.empty() || url.scheme == U"http" || url.scheme == U"https";
            if (adds_features && is_web) note_host(destination);
            return destination;
        }
        is_known &= wrapped->kind != Wrapped::by_stranger;
        inner = std::move(wrapped->target);
    }
}

void LinkReader::note_host(const std::string& host) {
    const bool is_new = std::find(hosts_.begin(), hosts_.end(), host) == hosts_.end();
    if (is_new && host.find('.') != host.npos && hosts_.size() < most_hosts) hosts_.push_back(host);
}

// Whether a link's text reads as the address of a site other than the one that it leads to.
bool LinkReader::names_another_host(std::string_view shown, std::string_view host) {
    text::Disguises ignored;
    const std::u32string text = text::fold(shown, ignored);
    bool differs = false;
    text::for_each_piece(Text(text), ' ', [&](Text word) {
        const Url named(word);
        if (differs || named.has_user || !looks_like_a_host(named.host())) return;
        differs = !suffixes_.are_one_site(text::to_utf8(named.host()), host) &&
                  !suffixes_.are_one_site(follow(text::to_utf8(word), false), host);
    });
    return differs;
}

std::string known_target(std::string_view link, const PublicSuffixes& suffixes) {
    std::string target = without_line_breaks(link.substr(0, longest_link));
    for (int wrappers = 0; wrappers < most_wrappers; ++wrappers) {
        const std::u32string folded = folded_start(target);
        std::optional<Wrapped> wrapped =
            unwrap(target, text::to_utf8(Url(folded).host()), suffixes);
        if (!wrapped || wrapped->kind == Wrapped::by_stranger) break;
        target = std::move(wrapped->target);
    }
    return target;
}

bool has_links(const FeatureSet& features) {
    return features.has(link_trait, Text(U"http")) || features.has(link_trait, Text(U"https"));
}

bool links_to(const FeatureSet& features, std::string_view site) {
    return features.has(link_host, site);
}

}  // namespace spamsvm::features
