// Features of links.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "features/feature_set.hpp"
#include "features/public_suffixes.hpp"

namespace spamsvm::features {

constexpr std::size_t longest_link = 4000, longest_link_text = 200;

class LinkReader {
public:
    LinkReader(FeatureSet& features, const PublicSuffixes& suffixes)
        : features_(features), suffixes_(suffixes) {}

    // Takes a link of markup, and the text that is shown for it.
    void read(std::string_view target, std::string_view shown);
    // Reads the first `most` links of folded text, and returns how many it found.
    std::size_t read_in_text(std::u32string_view text, std::size_t most);
    // Returns the first few different hosts that the web links lead to.
    std::vector<std::string> take_hosts() { return std::move(hosts_); }

private:
    // Opens the link's wrappers, and returns the host that it is known to lead to.
    std::string follow(std::string_view link, bool adds_features);
    void note_host(const std::string& host);
    bool names_another_host(std::string_view shown, std::string_view host);

    FeatureSet& features_;
    const PublicSuffixes& suffixes_;
    std::vector<std::string> hosts_;
};

// Returns the link without the wrappers of gateways and known redirectors.
std::string known_target(std::string_view link, const PublicSuffixes& suffixes);

// These two ask about the links that were added so far.
bool has_links(const FeatureSet& features);
bool links_to(const FeatureSet& features, std::string_view site);

}  // namespace spamsvm::features
