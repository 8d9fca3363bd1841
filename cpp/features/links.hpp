// Features of links. All of these take folded text.
#pragma once

#include <string_view>

#include "features/feature_set.hpp"
#include "features/public_suffixes.hpp"

namespace spamsvm::features {

void add_link(FeatureSet& features, std::u32string_view url);
// Adds the first `most` links, and returns how many it found.
std::size_t add_links_in_text(FeatureSet& features, std::u32string_view text, std::size_t most);

// Whether a link's text reads as the address of a site other than the one it leads to.
bool names_another_host(std::u32string_view text, std::u32string_view url,
                        const PublicSuffixes& suffixes);

// These two ask about the links that were added so far.
bool has_links(const FeatureSet& features);
bool links_to(const FeatureSet& features, std::string_view site);

}  // namespace spamsvm::features
