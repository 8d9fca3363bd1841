#include "html/page.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "html/blank_space.hpp"
#include "html/entities.hpp"
#include "html/open_elements.hpp"
#include "html/stylesheet.hpp"
#include "text/ascii.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

constexpr std::size_t most_resolved_bytes = 4 << 20;

bool is_letter(char32_t c) { return c < 0x80 ? is_alpha(c) : kind_of(c) >= Kind::unspaced; }

bool belongs_in_head(std::string_view name) {
    constexpr std::string_view names[] = {"head", "meta", "title", "style",
                                          "link", "base", "script"};
    return is_among(name, names);
}

// Mail programs put the message that is answered in one of these.
bool starts_quote(const Token& tag) {
    if (tag.name == std::string_view("blockquote")) return true;
    if (tag.name != std::string_view("div")) return false;
    const std::string_view classes = tag.attribute("class").value_or("");
    return contains(classes, "gmail_quote") || contains(classes, "yahoo_quoted") ||
           contains(classes, "protonmail_quote");
}

bool is_slash(char c) { return c == '/' || c == '\\'; }

// Returns the length of a link's scheme with its colon, or 0 if it has none.
std::size_t scheme_length(std::string_view link) {
    std::size_t at = 0;
    const auto is_in_scheme = [](char c) {
        return is_digit(c) || c == '+' || c == '-' || c == '.';
    };
    while (at < link.size() && (is_alpha(link[at]) || (at > 0 && is_in_scheme(link[at])))) ++at;
    return at > 0 && at < link.size() && link[at] == ':' ? at + 1 : 0;
}

// The address in <base>, against which a browser resolves relative links (the WHATWG URL standard).
class Base {
public:
    explicit Base(std::string url) : url_(std::move(url)), scheme_(scheme_length(url_)) {
        for (std::size_t at = 0; at < scheme_; ++at) url_[at] = to_lower(url_[at]);
        const std::size_t host = url_.find_first_not_of("/\\", scheme_);
        origin_ = std::min(url_.find_first_of("/\\?#", host), url_.size());
        path_end_ = std::min(url_.find_first_of("?#"), url_.size());
    }

    bool is_usable() const { return starts_with(url_, "http:") || starts_with(url_, "https:"); }

    std::string resolved(std::string_view link) const {
        const std::size_t scheme = scheme_length(link);
        if (scheme && !equals(link.substr(0, scheme), std::string_view(url_).substr(0, scheme_))) {
            return std::string(link);
        }
        link.remove_prefix(scheme);  // with the base's own scheme, "https:page" is relative too
        if (link.empty() || link[0] == '?' || link[0] == '#') return joined(path_end_, link);
        if (is_slash(link[0])) {
            return joined(link.size() > 1 && is_slash(link[1]) ? scheme_ : origin_, link);
        }
        const std::size_t last_slash = url_.find_last_of("/\\", path_end_ - 1);
        const bool has_path = last_slash != url_.npos && last_slash >= origin_;
        return joined(has_path ? last_slash : origin_, "/").append(link);
    }

private:
    std::string joined(std::size_t kept, std::string_view rest) const {
        return url_.substr(0, kept).append(rest);
    }

    std::string url_;
    std::size_t scheme_, origin_, path_end_;
};

// A browser drops tabs and line breaks anywhere in a link, and controls and spaces before it.
std::string link_in(std::string_view attribute) {
    std::string link;
    append_unescaped(link, trimmed(attribute));
    const auto is_break = [](char c) { return c == '\t' || c == '\n' || c == '\r'; };
    link.erase(std::remove_if(link.begin(), link.end(), is_break), link.end());
    const auto is_visible = [](char c) { return static_cast<unsigned char>(c) > ' '; };
    link.erase(link.begin(), std::find_if(link.begin(), link.end(), is_visible));
    return link;
}

class Renderer {
public:
    Renderer(std::string_view html, Effort& effort) : stylesheet_(html, open_, effort) {}

    void add_text(std::string_view escaped) {
        if (!has_body_ && !trimmed(escaped).empty()) imply_body();
        const Element& parent = open_.parent_of(Element::phrase);
        const Appearance& appearance = parent.appearance;
        if (!appearance.shows_text()) return add_hidden_text(escaped, appearance);
        const std::size_t start = page_.text.size();
        append_unescaped(page_.text, escaped);
        const std::string& shown = page_.text;
        page_.broken_words += start > 0 && is_alpha(shown[start - 1]) && is_alpha(shown[start]);
        follow_blank_space(start, appearance.keeps_lines);
        if (parent.is_quoted) mark_as_quoted(start);
        if (in_link_) page_.links.back().text_end = shown.size();
    }

    void start(const Token& tag) {
        if (!has_body_) start_in_head(tag);
        const Element element = Element::named(tag.name);
        if (!open_.make_way_for(element)) return;
        imply_table_parts(element.role);
        open(tag, element);
    }

    void end(const Token& tag) {
        // What follows these is still in the body.
        if (tag.name == std::string_view("body") || tag.name == std::string_view("html")) return;
        const Element element = Element::named(tag.name);
        in_link_ &= !element.is_link;
        if (open_.close(element) || tag.name == "br") {
            page_.text += '\n';
            space_.end_box();
        }
    }

    Page finish() && {
        if (base_ && base_->is_usable()) {
            std::size_t bytes = 0;  // a long base must not be multiplied by very many links
            for (Link& link : page_.links) {
                link.target = base_->resolved(link.target);
                if ((bytes += link.target.size()) > most_resolved_bytes) break;
            }
        }
        return std::move(page_);
    }

private:
    void open(const Token& tag, Element element) {
        element.serial = ++elements_;
        const Style style = stylesheet_.style_of(tag, element);
        const Element& parent = open_.parent_of(element.role);
        element.appearance = parent.appearance.with(style);
        element.breaks_line = style.breaks_line.value_or(element.breaks_line);
        element.is_quoted = parent.is_quoted || (element.breaks_line && starts_quote(tag));
        if (!element.appearance.removed) show(tag, element, style);
        if (element.is_link) start_link(tag);
        note_base_or_form(tag);
        if (!tag.closes_itself) open_.open(element);
    }

    void show(const Token& tag, const Element& element, const Style& style) {
        const std::string_view name = tag.name;
        if (element.breaks_line) {
            page_.text += '\n';
            space_.end_line(name == "br");
        }
        if (style.far_down == true) space_.skip_screens();
        if (style.tall == true && style.has_picture != true) space_.start_tall_box();
        if (name == "area") add_link(tag.attribute("href"));
        const bool is_speck = style.flattened == true || style.narrowed == true;
        if ((name == "img" || name == "area") && !is_speck && !element.appearance.invisible) {
            show_picture(tag, element);
        }
    }

    void show_picture(const Token& tag, const Element& element) {
        for (const std::string_view side : {"width", "height"}) {
            if (is_among(tag.attribute(side).value_or(""), {"0", "1", "0px", "1px"})) return;
        }
        note_content(page_.text.size());
        const auto text = tag.attribute("alt");
        if (!text || element.is_quoted || page_.filler != std::string::npos) return;
        append_unescaped(page_.picture_text, *text);
        page_.picture_text += '\n';
    }

    void follow_blank_space(std::size_t start, bool keeps_lines) {
        const std::string_view added = std::string_view(page_.text).substr(start);
        if (is_blank(added)) return space_.add_blank_text(added, keeps_lines);
        if (keeps_lines)
            space_.add_blank_text(added.substr(0, added.find_first_not_of(" \t\n")), true);
        note_content(start);
        const std::size_t filler = keeps_lines ? start_of_filler(added) : added.npos;
        if (filler != added.npos) page_.filler = std::min(page_.filler, start + filler);
    }

    void note_content(std::size_t start) {
        if (space_.add_content()) page_.filler = std::min(page_.filler, start);
    }

    // A browser supplies the elements that a document leaves out, and selectors can name them.
    void imply(std::string_view name) {
        Token tag;
        tag.type = Token::start_tag;
        tag.name = name;
        open(tag, Element::named(name));
    }

    void start_in_head(const Token& tag) {
        if (tag.name == "html") {
            has_root_ = true;
        } else if (tag.name == "body") {
            if (!std::exchange(has_root_, true)) imply("html");
            has_body_ = true;
        } else if (!belongs_in_head(tag.name)) {
            imply_body();
        }
    }

    void imply_body() {
        if (!std::exchange(has_root_, true)) imply("html");
        imply("body");
        has_body_ = true;
    }

    void imply_table_parts(Element::Role role) {
        if (role >= Element::row && open_.parent_of(role).role == Element::table) imply("tbody");
        if (role == Element::cell && open_.parent_of(role).role == Element::row_group) imply("tr");
    }

    void mark_as_quoted(std::size_t start) {
        std::vector<Range>& quotes = page_.quotes;
        const std::size_t last_end = quotes.empty() ? 0 : quotes.back().end;
        const auto gap = std::string_view(page_.text).substr(last_end, start - last_end);
        if (quotes.empty() || !trimmed(gap).empty()) quotes.push_back({start, start});
        quotes.back().end = page_.text.size();
    }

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
        auto target = tag.attribute("href");
        if (!target && tag.is_svg) target = tag.attribute("xlink:href");
        add_link(target);
        in_link_ = target.has_value();
    }

    void add_link(std::optional<std::string_view> target) {
        if (!target) return;
        in_link_ = false;
        page_.links.push_back({link_in(*target), page_.text.size(), page_.text.size()});
    }

    void note_base_or_form(const Token& tag) {
        const std::string_view name = tag.name;
        if (name == "base" && !base_) {
            if (const auto url = tag.attribute("href")) base_.emplace(link_in(*url));
        } else if (name == "form" || name == "button" || name == "input") {
            const auto target = tag.attribute(name == "form" ? "action" : "formaction");
            add_link(target);
            if (target) page_.links.back().is_form = true;
        }
    }

    OpenElements open_;
    Stylesheet stylesheet_;
    Page page_;
    BlankSpace space_;
    std::optional<Base> base_;
    Element::Serial elements_ = 0;
    bool has_root_ = false, has_body_ = false, in_link_ = false;
};

}  // namespace

Page render(std::string_view html, Effort& effort,
            const std::function<void(const Token&)>& on_start_tag) {
    Renderer renderer(html, effort);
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
