#include "features/passage.hpp"

#include <algorithm>

#include "text/quotes.hpp"

namespace spamsvm::features {
namespace {

constexpr std::size_t longest_link_text = 200;

Passages split(std::string_view text, const std::vector<text::Range>& quotes) {
    Passages passages;
    passages.own.text.reserve(text.size());
    std::size_t position = 0;
    for (const auto& [start, end] : quotes) {
        passages.own.text.append(text.substr(position, start - position));
        passages.quoted.text.append(text.substr(start, end - start)).push_back('\n');
        position = end;
    }
    passages.own.text.append(text.substr(position));
    return passages;
}

}  // namespace

Passages split_at_quotes(std::string_view plain_text) {
    return split(plain_text, text::quoted_ranges(plain_text, {}));
}

Passages split_at_quotes(html::Page page) {
    const std::vector<text::Range> quotes = text::quoted_ranges(page.text, page.quotes);
    Passages passages = split(page.text, quotes);
    auto quote = quotes.begin();
    for (html::Link& link : page.links) {
        while (quote != quotes.end() && quote->end <= link.text_start) ++quote;
        const bool is_quoted = quote != quotes.end() && quote->start <= link.text_start;
        const std::size_t size = std::min(link.text_end - link.text_start, longest_link_text);
        (is_quoted ? passages.quoted : passages.own)
            .links.push_back({std::move(link.target), page.text.substr(link.text_start, size)});
    }
    return passages;
}

}  // namespace spamsvm::features
