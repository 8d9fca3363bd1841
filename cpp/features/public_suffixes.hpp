// Which part of a host's name has one owner, by the public suffix list.
#pragma once

#include <string_view>

namespace spamsvm::features {

class PublicSuffixes {
public:
    // Takes the list's rules, sorted by their bytes, each followed by a line feed. They are
    // searched where they lie, so that starting up costs nothing.
    explicit constexpr PublicSuffixes(std::string_view rules) : rules_(rules) {}

    // Returns the public suffix and one label more: example.co.uk for www.example.co.uk. An IP
    // address, and a name that is itself a suffix, are returned whole. Takes lower case.
    std::string_view site_of(std::string_view host) const;

    bool are_one_site(std::string_view host, std::string_view other) const;

private:
    bool has_rule(std::string_view rule) const;

    std::string_view rules_;
};

}  // namespace spamsvm::features
