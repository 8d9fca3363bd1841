// One part's text as a reader sees it, with what its sender wrote apart from what it quotes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "html/page.hpp"

namespace spamsvm::features {

struct Passage {
    struct Link {
        std::string target, text;
    };

    std::string text;
    std::vector<Link> links;  // those of markup; any others are in the text
};

struct Passages {
    Passage own, quoted;
};

Passages split_at_quotes(html::Page page);
Passages split_at_quotes(std::string_view plain_text);

}  // namespace spamsvm::features
