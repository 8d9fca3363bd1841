// Names and domains that a reader would take for one another.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace spamsvm::features {

// Returns a text that is the same for texts that look the same, after UTS 39: folded, with each
// confusable letter replaced by its ASCII twin, and one spelling each for 0/o, 1/i/l, cl/d, rn/m
// and vv/w.
std::string skeleton(std::string_view utf8);

enum class Resemblance { confusable, typo, other_suffix, contains };

struct Lookalike {
    std::string site;
    Resemblance resemblance;
};

// The sites that a user knows. A site's label is its part before the public suffix.
class SiteIndex {
public:
    // Takes one site a line, in Unicode and not in Punycode.
    explicit SiteIndex(std::string_view lines);

    // Returns the known site that a new host, which belongs to `site`, resembles most.
    std::optional<Lookalike> find(std::string_view host, std::string_view site) const;

private:
    struct Spelling {
        std::string label;
        std::size_t site;
    };

    const std::string* with_skeleton(const std::string& label) const;
    const std::string* one_typo_from(const std::string& label) const;
    const std::string* contained_in(std::string_view label) const;
    const std::string* in_subdomain(std::string_view subdomain) const;

    std::vector<std::string> sites_;
    std::unordered_map<std::string, std::size_t> by_skeleton_;
    std::vector<Spelling> spellings_;
    std::vector<std::uint32_t> letter_sets_;  // of each spelling, to rule out most of them quickly
};

}  // namespace spamsvm::features
