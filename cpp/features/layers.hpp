// One part's text as a reader sees it: what its sender wrote, apart from what lies behind that.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "html/page.hpp"

namespace spamsvm::features {

struct Layer {
    struct Link {
        std::string target, text;
    };

    std::string text;
    std::vector<Link> links;  // those of markup; any others are in the text
};

struct Layers {
    Layer own;
    Layer quoted;  // with what lies below screens of blank lines
    bool has_filler = false;
};

Layers split_at_quotes(html::Page page, std::string_view subject);
Layers split_at_quotes(std::string_view plain_text, std::string_view subject);

}  // namespace spamsvm::features
