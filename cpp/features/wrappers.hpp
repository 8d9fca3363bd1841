// Links that carry another link inside them. Nothing is fetched.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "features/public_suffixes.hpp"

namespace spamsvm::features {

struct Wrapped {
    enum Kind {
        by_gateway,     // which a mail server put around the link, so it says nothing of the sender
        by_redirector,  // which the sender chose, and which is known to lead to the target
        by_stranger,    // which may lead anywhere
    };

    Kind kind;
    std::string target;
};

// Takes off one layer. `host` is the link's, in lower case.
std::optional<Wrapped> unwrap(std::string_view link, std::string_view host,
                              const PublicSuffixes& suffixes);

}  // namespace spamsvm::features
