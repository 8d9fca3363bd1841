#include "html/style.hpp"

#include <algorithm>

#include "text/ascii.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

constexpr float least_legible_pixels = 3;
constexpr float least_opacity = 0.05f;
constexpr float off_screen_pixels = -900;

constexpr std::optional<bool> Style::* hiding_flags[] = {
    &Style::undisplayed, &Style::see_through, &Style::invisible,    &Style::flattened,
    &Style::narrowed,    &Style::off_screen,  &Style::clipped_away, &Style::indented_away};
constexpr std::optional<bool> Style::* other_flags[] = {&Style::clips_overflow, &Style::positioned,
                                                        &Style::breaks_line, &Style::has_picture};

bool is_at_most(std::string_view value, float pixels) {
    const std::optional<Length> length = parse_length(value);
    return length && length->size * (length->relative ? default_font_pixels : 1) <= pixels;
}

bool is_faint(std::string_view opacity) {
    const std::optional<Quantity> given = parse_quantity(opacity);
    return given && given->number / (given->unit == "%" ? 100 : 1) < least_opacity;
}

bool has_only_digits(std::string_view value, std::string_view allowed) {
    return std::none_of(value.begin(), value.end(),
                        [&](char c) { return is_digit(c) && allowed.find(c) == allowed.npos; });
}

void set_font_size(Style& style, std::string_view value) {
    if (value != "inherit")
        style.font_size = parse_length(value).value_or(Length{default_font_pixels});
}

// In the shorthand `font: bold 700 12px/1.5 serif`, the size is 0 or has a unit.
void set_font(Style& style, std::string_view value) {
    std::string_view size = "medium";
    for_each_piece(value, ' ', [&](std::string_view word) {
        word = word.substr(0, word.find('/'));
        const std::optional<Quantity> given = parse_quantity(word);
        if (size == "medium" && given && (given->number == 0 || !given->unit.empty())) size = word;
    });
    set_font_size(style, size);
}

void set_background(Style& style, std::string_view value) {
    style.has_picture = contains(value, "url(") || contains(value, "gradient(");
    style.background = parse_colour(value);
}

// Of a group of properties that each hide alone, one that does not hide undoes nothing.
void set_any(std::optional<bool>& flag, bool hides) { flag = hides || flag.value_or(false); }

void declare(Style& style, std::string_view name, std::string_view value) {
    if (name == "color") {
        style.ink = parse_colour(value);
    } else if (name == "font-size") {
        set_font_size(style, value);
    } else if (name == "font") {
        set_font(style, value);
    } else if (name == "background-color") {
        style.background = parse_colour(value);
    } else if (name == "background") {
        set_background(style, value);
    } else if (name == "background-image" || name == "text-shadow") {
        style.has_picture = value != "none";
    } else if (name == "display") {
        style.undisplayed = value == "none";
        style.breaks_line = !starts_with(value, "inline") && value != "contents";
    } else if (name == "visibility") {
        style.invisible = value == "hidden" || value == "collapse";
    } else if (name == "opacity") {
        style.see_through = is_faint(value);
    } else if (name == "height" || name == "max-height") {
        set_any(style.flattened, is_at_most(value, 1));
    } else if (name == "width" || name == "max-width") {
        set_any(style.narrowed, is_at_most(value, 1));
    } else if (starts_with(name, "overflow") && name != "overflow-wrap") {
        style.clips_overflow = value != "visible";
    } else if (name == "position") {
        style.positioned = value != "static";
    } else if (name == "left" || name == "top" || name == "right") {
        set_any(style.off_screen, is_at_most(value, off_screen_pixels));
    } else if (name == "text-indent" || name == "margin-left" || name == "margin-top") {
        set_any(style.indented_away, is_at_most(value, off_screen_pixels));
    } else if (name == "clip") {
        set_any(style.off_screen, starts_with(value, "rect(") && has_only_digits(value, "0"));
    } else if (name == "transform" || name == "clip-path") {
        set_any(style.clipped_away, value == "scale(0)" || value == "inset(100%)" ||
                                        value == "inset(50%)" || value == "circle(0)");
    }
}

// Where the first declaration ends: a semicolon inside quotes or brackets does not count.
std::size_t declaration_end(std::string_view css) {
    for (std::size_t at = 0; at < css.size(); ++at) {
        const char c = css[at];
        if (c == ';') return at;
        if (c == '"' || c == '\'' || c == '(') {
            at = std::min(css.find(c == '(' ? ')' : c, at + 1), css.size());
        }
    }
    return css.size();
}

// Reads the escape after the backslash at `at`, and leaves `at` on its last character.
char unescape(std::string_view css, std::size_t& at) {
    if (hex_value(css[at + 1]) < 0) return css[++at];
    int code = 0;
    for (int digits = 0; digits < 6 && at + 1 < css.size() && hex_value(css[at + 1]) >= 0;
         ++digits) {
        code = code * 16 + hex_value(css[++at]);
    }
    at += at + 1 < css.size() && is_space(css[at + 1]);
    return code < 0x80 && is_alpha(code) ? static_cast<char>(code) : '_';
}

}  // namespace

std::string simplified_css(std::string_view css) {
    std::string simple(css.size(), ' ');
    std::size_t size = 0;
    for (std::size_t at = 0; at < css.size(); ++at) {
        const bool has_next = at + 1 < css.size();
        if (css[at] == '/' && has_next && css[at + 1] == '*') {
            at = std::min(css.find("*/", at + 2), css.size()) + 1;
            ++size;
        } else {
            simple[size++] = to_lower(css[at] == '\\' && has_next ? unescape(css, at) : css[at]);
        }
    }
    simple.resize(size);
    return simple;
}

void Declarations::read(std::string_view css) {
    while (!css.empty()) {
        const std::string_view declaration = css.substr(0, declaration_end(css));
        css.remove_prefix(std::min(declaration.size() + 1, css.size()));
        const std::size_t colon = declaration.find(':');
        if (colon == css.npos) continue;
        const std::string_view value = declaration.substr(colon + 1);
        const std::size_t bang = value.rfind('!');
        declare(bang == css.npos ? normal : important, trimmed(declaration.substr(0, colon)),
                trimmed(value.substr(0, bang)));
    }
}

void Style::overlay(const Style& later) {
    const auto take = [&](auto member) {
        if (later.*member) this->*member = later.*member;
    };
    for (const auto flag : hiding_flags) take(flag);
    for (const auto flag : other_flags) take(flag);
    take(&Style::font_size);
    take(&Style::ink);
    take(&Style::background);
}

Style Style::only_revealing() const {
    Style revealing;
    for (const auto flag : hiding_flags) {
        if (this->*flag == false) revealing.*flag = false;
    }
    if (font_size && font_size->size > 0) revealing.font_size = Length{default_font_pixels};
    if (ink) revealing.ink = Colour{};
    if (background || has_picture == true) revealing.background = Colour{};
    return revealing;
}

Appearance Appearance::with(const Style& style) const {
    Appearance inner = *this;
    const bool no_room = style.flattened == true || style.narrowed == true;
    inner.removed |= style.undisplayed == true || style.see_through == true ||
                     style.clipped_away == true || style.indented_away == true ||
                     (no_room && style.clips_overflow == true) ||
                     (style.off_screen == true && style.positioned == true);
    inner.invisible = style.invisible.value_or(invisible);
    if (const auto& font = style.font_size) {
        inner.font_pixels = std::clamp(font->size * (font->relative ? font_pixels : 1), 0.0f, 1e6f);
    }
    inner.ink = style.ink.value_or(ink);
    if (style.background && style.background->type != Colour::transparent) {
        inner.background = *style.background;
    }
    if (style.has_picture == true) inner.background = Colour{};
    return inner;
}

bool Appearance::shows_text() const {
    return !removed && !invisible && font_pixels >= least_legible_pixels &&
           is_legible(ink, background);
}

}  // namespace spamsvm::html
