// The punctuation of CSS: comments, escapes, strings and brackets.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "text/ascii.hpp"

namespace spamsvm::html {

// Removes comments and escapes, and puts all but the names of custom properties in lower case.
std::string simplified_css(std::string_view css);

// Finds the first of `marks` that is outside strings and brackets, or else returns css.size().
std::size_t find_outside_brackets(std::string_view css, std::string_view marks);

// Calls `use` with each trimmed piece between the separators that are outside brackets.
template <class Use>
void for_each_item(std::string_view css, std::string_view separator, const Use& use) {
    while (!css.empty()) {
        const std::size_t end = find_outside_brackets(css, separator);
        use(text::trimmed(css.substr(0, end)));
        css.remove_prefix(std::min(end + 1, css.size()));
    }
}

struct Declaration {
    std::string_view name, value;
    bool is_important;
};

template <class Use>
void for_each_declaration(std::string_view css, const Use& use) {
    for_each_item(css, ";", [&](std::string_view item) {
        const std::size_t colon = item.find(':');
        if (colon == item.npos) return;
        const std::string_view value = item.substr(colon + 1);
        const std::size_t bang = value.rfind('!');
        const bool is_important =
            bang != value.npos && text::trimmed(value.substr(bang + 1)) == "important";
        use(Declaration{text::trimmed(item.substr(0, colon)),
                        text::trimmed(is_important ? value.substr(0, bang) : value), is_important});
    });
}

inline bool in_css_name(char c) { return text::is_alnum(c) || c == '-' || c == '_' || (c & 0x80); }

}  // namespace spamsvm::html
