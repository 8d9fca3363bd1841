#include "features/layers.hpp"

#include <algorithm>

#include "features/links.hpp"
#include "text/quotes.hpp"

namespace spamsvm::features {
namespace {

Layers split(std::string_view text, const std::vector<text::Range>& quotes) {
    Layers layers;
    layers.own.text.reserve(text.size());
    std::size_t position = 0;
    for (const auto& [start, end] : quotes) {
        layers.own.text.append(text.substr(position, start - position));
        layers.quoted.text.append(text.substr(start, end - start)).push_back('\n');
        position = end;
    }
    layers.own.text.append(text.substr(position));
    return layers;
}

// Finds the quotes above `filler`, and takes all from there on for one more.
std::vector<text::Range> set_aside(std::string_view text, std::vector<text::Range> marked,
                                   std::size_t filler, std::string_view subject) {
    filler = std::min(filler, text.size());
    for (text::Range& range : marked) range.end = std::min(range.end, filler);
    std::vector<text::Range> ranges = text::quoted_ranges(text.substr(0, filler), marked, subject);
    if (filler < text.size()) ranges.push_back({filler, text.size()});
    return ranges;
}

}  // namespace

Layers split_at_quotes(std::string_view plain_text, std::string_view subject) {
    const std::size_t filler = text::start_of_filler(plain_text);
    Layers layers = split(plain_text, set_aside(plain_text, {}, filler, subject));
    layers.has_filler = filler < plain_text.size();
    return layers;
}

Layers split_at_quotes(html::Page page, std::string_view subject) {
    const auto quotes = set_aside(page.text, std::move(page.quotes), page.filler, subject);
    Layers layers = split(page.text, quotes);
    layers.has_filler = page.filler < page.text.size();
    auto quote = quotes.begin();
    for (html::Link& link : page.links) {
        while (quote != quotes.end() && quote->end <= link.text_start) ++quote;
        const bool is_quoted = quote != quotes.end() && quote->start <= link.text_start;
        const std::size_t size = std::min(link.text_end - link.text_start, longest_link_text);
        (is_quoted ? layers.quoted : layers.own)
            .links.push_back({std::move(link.target), page.text.substr(link.text_start, size)});
    }
    return layers;
}

}  // namespace spamsvm::features
