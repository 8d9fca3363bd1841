#include "html/page.hpp"

#include <algorithm>

#include "html/entities.hpp"
#include "html/open_elements.hpp"
#include "html/stylesheet.hpp"
#include "text/ascii.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

bool is_letter(char32_t c) { return c < 0x80 ? is_alpha(c) : kind_of(c) >= Kind::unspaced; }

class Renderer {
public:
    explicit Renderer(std::string_view html) : stylesheet_(html) {}

    void add_text(std::string_view escaped) {
        const Appearance& appearance = open_.parent_of(Element::phrase).appearance;
        if (!appearance.shows_text()) return add_hidden_text(escaped, appearance);
        const std::size_t start = page_.text.size();
        append_unescaped(page_.text, escaped);
        const std::string& shown = page_.text;
        page_.broken_words += start > 0 && is_alpha(shown[start - 1]) && is_alpha(shown[start]);
        if (in_link_) page_.links.back().text_end = shown.size();
    }

    void start(const Token& tag) {
        Element element = Element::named(tag.name);
        if (!open_.make_way_for(element)) return;
        const Style style = stylesheet_.style_of(tag);
        element.appearance = open_.parent_of(element.role).appearance.with(style);
        element.breaks_line = style.breaks_line.value_or(element.breaks_line);
        if (element.breaks_line && !element.appearance.removed) page_.text += '\n';
        if (element.is_link) start_link(tag);
        open_.open(element);
    }

    void end(const Token& tag) {
        const Element element = Element::named(tag.name);
        in_link_ &= !element.is_link;
        if (open_.close(element) || tag.name == "br") page_.text += '\n';
    }

    Page finish() && { return std::move(page_); }

private:
    void add_hidden_text(std::string_view escaped, const Appearance& appearance) {
        std::string hidden;
        append_unescaped(hidden, escaped);
        std::size_t letters = 0;
        for (std::size_t at = 0; at < hidden.size();) letters += is_letter(next_char(hidden, at));
        page_.hidden_letters += letters;
        // Unseen text that keeps its size still parts words, and so does a space of any size.
        const bool takes_room = appearance.font_pixels > default_font_pixels / 2;
        if (!appearance.removed && (takes_room || trimmed(hidden).empty())) page_.text += ' ';
    }

    void start_link(const Token& tag) {
        const auto target = tag.attribute("href");
        in_link_ = target.has_value();
        if (!target) return;
        page_.links.push_back({{}, page_.text.size(), page_.text.size()});
        append_unescaped(page_.links.back().target, trimmed(*target));
    }

    Stylesheet stylesheet_;
    OpenElements open_;
    Page page_;
    bool in_link_ = false;
};

}  // namespace

Page render(std::string_view html, const std::function<void(const Token&)>& on_start_tag) {
    Renderer renderer(html);
    Scanner scanner(html);
    while (const Token* token = scanner.next()) {
        if (token->type == Token::text) renderer.add_text(token->content);
        if (token->type == Token::end_tag) renderer.end(*token);
        if (token->type == Token::start_tag) {
            renderer.start(*token);
            on_start_tag(*token);
        }
    }
    return std::move(renderer).finish();
}

}  // namespace spamsvm::html
