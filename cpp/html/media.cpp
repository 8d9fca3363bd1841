#include "html/media.hpp"

#include <algorithm>
#include <optional>

#include "html/css_syntax.hpp"
#include "html/quantity.hpp"

namespace spamsvm::html {
namespace {

using namespace text;
using View = std::string_view;

constexpr int deepest_brackets = 8;
constexpr std::size_t longest_queries = 2000;

struct Screen {
    float width, height, pixel_ratio;
    bool is_touched, is_dark;
};

constexpr Screen desktop{window_width, window_height, 1, false, false};
constexpr Screen others[] = {{390, 844, 3, true, false}, {1920, 1080, 2, false, true}};

// With this order, `and` is the least of two values and `or` the greatest.
enum class Truth { no, unknown, yes };

Truth truth(bool holds) { return holds ? Truth::yes : Truth::no; }
Truth negated(Truth value) { return value == Truth::unknown ? value : truth(value == Truth::no); }

bool take(View& text, View prefix) {
    if (!starts_with(text, prefix)) return false;
    text = trimmed(text.substr(prefix.size()));
    return true;
}

View take_word(View& text) {
    const auto end = std::find_if_not(text.begin(), text.end(), in_css_name);
    const View word = text.substr(0, static_cast<std::size_t>(end - text.begin()));
    take(text, word);
    return word;
}

// The value of a feature's name, or of a length, a resolution or a ratio.
std::optional<float> number_of(View term, const Screen& screen) {
    term = trimmed(term);
    take(term, "device-");
    if (term == "width") return screen.width;
    if (term == "height") return screen.height;
    if (term == "aspect-ratio") return screen.width / screen.height;
    if (term == "resolution" || term == "pixel-ratio") return screen.pixel_ratio;
    if (term == "color") return 8;
    if (term == "monochrome" || term == "grid" || term == "color-index") return 0;
    if (const std::optional<Quantity> given = parse_quantity(term)) {
        View unit = trimmed(given->unit);
        if (unit == "dppx" || unit == "x") return given->number;
        if (unit == "dpi") return given->number / 96;
        const auto divisor = take(unit, "/") ? parse_quantity(unit) : std::nullopt;
        if (divisor && divisor->number > 0) return given->number / divisor->number;
    }
    const std::optional<Length> length = parse_length(term, {});
    return length ? std::optional(length->in_pixels()) : std::nullopt;
}

std::optional<View> keyword_of(View name, const Screen& screen) {
    take(name, "any-");
    if (name == "orientation") return screen.width > screen.height ? "landscape" : "portrait";
    if (name == "prefers-color-scheme") return screen.is_dark ? "dark" : "light";
    if (name == "hover") return screen.is_touched ? "none" : "hover";
    if (name == "pointer") return screen.is_touched ? "coarse" : "fine";
    if (name == "forced-colors" || name == "inverted-colors") return "none";
    if (starts_with(name, "prefers-")) return "no-preference";
    return std::nullopt;
}

Truth compared(std::optional<float> left, View sign, std::optional<float> right) {
    if (!left || !right) return Truth::unknown;
    if (*left == *right) return truth(sign.back() == '=');
    return truth(sign[0] == (*left < *right ? '<' : '>'));
}

// Answers the likes of `400px <= width < 700px`.
Truth in_range(View range, const Screen& screen) {
    Truth all = Truth::yes;
    for (std::size_t at; (at = range.find_first_of("<>=")) != range.npos;) {
        const View left = range.substr(0, at);
        const View sign = range.substr(at, starts_with(range.substr(at + 1), "=") ? 2 : 1);
        range.remove_prefix(at + sign.size());
        const View right = range.substr(0, range.find_first_of("<>="));
        all = std::min(all, compared(number_of(left, screen), sign, number_of(right, screen)));
    }
    return all;
}

// Answers the likes of `min-width: 600px` and `color`.
Truth has_feature(View feature, const Screen& screen) {
    if (feature.find_first_of("<>=") != feature.npos) return in_range(feature, screen);
    take(feature, "-webkit-");
    const View sign = take(feature, "min-") ? ">=" : take(feature, "max-") ? "<=" : "=";
    const View name = take_word(feature);
    const bool has_value = take(feature, ":");
    if (const std::optional<View> keyword = keyword_of(name, screen)) {
        return truth(has_value ? feature == keyword : !starts_with(*keyword, "no"));
    }
    if (!has_value) return compared(number_of(name, screen), ">", 0);
    return compared(number_of(name, screen), sign, number_of(feature, screen));
}

Truth condition(View text, const Screen& screen, int depth);

Truth take_operand(View& text, const Screen& screen, int depth) {
    if (!take(text, "(")) {
        const View type = take_word(text);
        return depth == 0 && !type.empty() ? truth(type == "screen" || type == "all")
                                           : Truth::unknown;
    }
    const View inside = trimmed(text.substr(0, find_outside_brackets(text, ")")));
    text = trimmed(text.substr(inside.size()));
    take(text, ")");
    const bool is_nested = starts_with(inside, "(") || starts_with(inside, "not ");
    return is_nested ? condition(inside, screen, depth + 1) : has_feature(inside, screen);
}

Truth condition(View text, const Screen& screen, int depth) {
    if (depth > deepest_brackets) return Truth::unknown;
    const bool is_negated = take(text, "not ");
    if (!is_negated) take(text, "only ");
    Truth all = take_operand(text, screen, depth);
    while (!text.empty()) {
        const View joint = take_word(text);
        if (joint != "and" && joint != "or") return Truth::unknown;
        const Truth next = take_operand(text, screen, depth);
        all = joint == "and" ? std::min(all, next) : std::max(all, next);
    }
    return is_negated ? negated(all) : all;
}

}  // namespace

Applies media_applies(View queries) {
    if (trimmed(queries).empty()) return Applies::surely;
    if (queries.size() > longest_queries) return Applies::perhaps;
    Applies best = Applies::never;
    for_each_item(queries, ",", [&](View query) {
        const auto holds = [&](const Screen& screen) {
            return condition(query, screen, 0) == Truth::yes;
        };
        if (best == Applies::surely || holds(desktop)) {
            best = Applies::surely;
        } else if (std::any_of(std::begin(others), std::end(others), holds)) {
            best = Applies::perhaps;
        }
    });
    return best;
}

}  // namespace spamsvm::html
