// Features of links. All of these take folded text.
#pragma once

#include <string_view>

#include "features/feature_set.hpp"

namespace spamsvm::features {

void add_link(FeatureSet& features, std::u32string_view url);
void add_links_in_text(FeatureSet& features, std::u32string_view text);

// Whether a link's text reads as the address of a site other than the one it leads to.
bool names_another_host(std::u32string_view text, std::u32string_view url);

// Of the links added so far.
bool has_links(const FeatureSet& features);
bool links_to(const FeatureSet& features, std::string_view site);

// A host's last two labels, or three for the likes of example.co.uk.
template <class Char>
std::basic_string_view<Char> site_of(std::basic_string_view<Char> host) {
    const auto dot_before = [&](std::size_t at) {
        return at == 0 || at == host.npos ? host.npos : host.rfind('.', at - 1);
    };
    const std::size_t last = dot_before(host.size()), second = dot_before(last);
    const bool is_registry = second != host.npos && host.size() - last == 3 && last - second <= 4;
    return host.substr((is_registry ? dot_before(second) : second) + 1);
}

}  // namespace spamsvm::features
