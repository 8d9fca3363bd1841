// The part of CSS that decides whether text can be seen.
#pragma once

#include <optional>
#include <string_view>

#include "html/colour.hpp"
#include "html/css_syntax.hpp"
#include "html/quantity.hpp"

namespace spamsvm::html {

// What is declared for one element. A later declaration replaces an earlier one.
struct Style {
    std::optional<bool> undisplayed, see_through, invisible;
    std::optional<bool> flattened, narrowed, clips_overflow;
    std::optional<bool> off_screen, positioned, clipped_away, indented_away;
    std::optional<bool> breaks_line, has_picture;
    std::optional<bool> tall, far_down, keeps_lines;
    std::optional<Length> font_size;
    std::optional<Colour> ink, background;

    bool is_empty() const;
    void overlay(const Style& later);
    // For a rule that may not apply: it can show text, but never hides any.
    Style only_revealing() const;
};

struct Declarations {
    Style normal, important;

    // Takes the text of a style attribute or of a rule, after `simplified_css`.
    void read(std::string_view css);
    void add(const Declaration& declaration);
    void overlay(const Declarations& later);
};

// What an element passes down to its content.
struct Appearance {
    bool removed = false;  // for good: no descendant can undo it
    bool invisible = false;
    bool keeps_lines = false;
    float font_pixels = default_font_pixels;
    Colour ink = black, background = white;

    Appearance with(const Style& style) const;
    bool shows_text() const;
};

}  // namespace spamsvm::html
