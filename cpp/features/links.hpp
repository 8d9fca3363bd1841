// Features of links. All of these take folded text.
#pragma once

#include <string_view>

#include "features/feature_set.hpp"

namespace spamsvm::features {

void add_link(FeatureSet& features, std::u32string_view url);
void add_links_in_text(FeatureSet& features, std::u32string_view text);

// Whether a link's text reads as the address of a site other than the one it leads to.
bool names_another_host(std::u32string_view text, std::u32string_view url);

// Whether two hosts end in the same two labels.
bool same_site(std::u32string_view host, std::u32string_view other);

}  // namespace spamsvm::features
