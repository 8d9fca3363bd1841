// HTML as a mail program shows it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "html/effort.hpp"
#include "html/scanner.hpp"
#include "text/quotes.hpp"

namespace spamsvm::html {

struct Link {
    std::string target;                // resolved against the page's <base>, if it has one
    std::size_t text_start, text_end;  // in Page::text
    bool is_form = false;
};

struct Page {
    std::string text;  // what can be seen
    std::vector<Link> links;
    std::vector<text::Range> quotes;         // the text that markup sets off as quoted
    std::size_t filler = std::string::npos;  // where the text goes on below screens of nothing
    std::string picture_text;                // what stands in for pictures that are not loaded
    std::size_t hidden_letters = 0;
    std::size_t broken_words = 0;  // by a comment or a tag between two letters
};

Page render(std::string_view html, Effort& effort,
            const std::function<void(const Token&)>& on_start_tag);

}  // namespace spamsvm::html
