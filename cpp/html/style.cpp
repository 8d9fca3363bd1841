#include "html/style.hpp"

#include <algorithm>

#include "text/ascii.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

constexpr float least_legible_pixels = 3;
constexpr float least_opacity = 0.05f;
constexpr float off_screen_pixels = -900;
constexpr float out_of_sight_pixels = 1500;

constexpr std::optional<bool> Style::* hiding_flags[] = {
    &Style::undisplayed, &Style::see_through, &Style::invisible,    &Style::flattened,
    &Style::narrowed,    &Style::off_screen,  &Style::clipped_away, &Style::indented_away};
constexpr std::optional<bool> Style::* other_flags[] = {
    &Style::clips_overflow, &Style::positioned, &Style::breaks_line, &Style::has_picture,
    &Style::tall,           &Style::far_down,   &Style::keeps_lines};

constexpr Length same_font{0, 1};

bool is_at_most(std::string_view value, float pixels) {
    const std::optional<Length> length = parse_length(value, {window_width});
    return length && length->in_pixels() <= pixels;
}

bool is_screens_long(std::string_view value) {
    const std::optional<Length> length = parse_length(value, {0});
    return length && length->in_pixels() >= out_of_sight_pixels;
}

bool is_faint(std::string_view opacity) {
    const std::optional<Length> given = parse_length(opacity, {1});
    return given && given->pixels < least_opacity;
}

bool inherits(std::string_view value) { return is_among(value, {"inherit", "unset", "revert"}); }

bool has_only_digits(std::string_view value, std::string_view allowed) {
    return std::none_of(value.begin(), value.end(),
                        [&](char c) { return is_digit(c) && allowed.find(c) == allowed.npos; });
}

// A browser ignores a value that it does not know, and so do these two.
void set_font_size(Style& style, std::string_view value) {
    if (const std::optional<Length> length = parse_length(value, same_font)) {
        if (value[0] != '-' || length->in_pixels() == 0) style.font_size = length;
    } else if (inherits(value) || value == "smaller" || value == "larger") {
        style.font_size = same_font;
    } else if (parse_quantity(value) || value == "medium" || value == "initial" ||
               contains(value, "small") || contains(value, "large") || contains(value, "(")) {
        style.font_size = Length{default_font_pixels};
    }
}

void set_display(Style& style, std::string_view value) {
    const bool is_inline = starts_with(value, "inline") || starts_with(value, "ruby") ||
                           inherits(value) || is_among(value, {"contents", "initial", "math"});
    const auto begins = [&](std::string_view word) { return starts_with(value, word); };
    const bool is_block = begins("block") || begins("table") || begins("flex") || begins("grid") ||
                          begins("flow") || begins("list-item") || begins("-webkit-") ||
                          begins("revert");
    if (!is_inline && !is_block && value != "none") return;
    style.undisplayed = value == "none";
    style.breaks_line = !is_inline;
}

// In the shorthand `font: bold 700 12px/1.5 serif`, the size is 0 or has a unit.
void set_font(Style& style, std::string_view value) {
    std::string_view size = inherits(value) ? value : "medium";
    if (const std::size_t at = value.find("calc("); at != value.npos) {
        size = value.substr(at, find_outside_brackets(value.substr(at + 5), ")") + 6);
    }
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
        set_display(style, value);
    } else if (name == "visibility") {
        style.invisible = value == "hidden" || value == "collapse";
    } else if (name == "opacity") {
        style.see_through = is_faint(value);
    } else if (name == "height" || name == "max-height") {
        set_any(style.flattened, is_at_most(value, 1));
        if (name == "height") style.tall = is_screens_long(value);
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
        if (name == "margin-top" && is_screens_long(value)) style.far_down = true;
    } else if (name == "padding-top") {
        if (is_screens_long(value)) style.far_down = true;
    } else if (name == "white-space") {
        style.keeps_lines = starts_with(value, "pre");
    } else if (name == "clip") {
        set_any(style.off_screen, starts_with(value, "rect(") && has_only_digits(value, "0"));
    } else if (name == "transform" || name == "clip-path") {
        set_any(style.clipped_away, value == "scale(0)" || value == "inset(100%)" ||
                                        value == "inset(50%)" || value == "circle(0)");
    }
}

}  // namespace

void Declarations::read(std::string_view css) {
    for_each_declaration(css, [&](const Declaration& declaration) { add(declaration); });
}

void Declarations::add(const Declaration& declaration) {
    declare(declaration.is_important ? important : normal, declaration.name, declaration.value);
}

void Declarations::overlay(const Declarations& later) {
    normal.overlay(later.normal);
    important.overlay(later.important);
}

bool Style::is_empty() const {
    const auto is_set = [&](auto flag) { return (this->*flag).has_value(); };
    return !font_size && !ink && !background &&
           std::none_of(std::begin(hiding_flags), std::end(hiding_flags), is_set) &&
           std::none_of(std::begin(other_flags), std::end(other_flags), is_set);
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
    if (font_size && font_size->in_pixels() > 0) revealing.font_size = Length{default_font_pixels};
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
    inner.keeps_lines = style.keeps_lines.value_or(keeps_lines);
    if (const auto& font = style.font_size) {
        inner.font_pixels = std::clamp(font->in_pixels(font_pixels), 0.0f, 1e6f);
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
