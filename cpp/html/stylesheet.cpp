#include "html/stylesheet.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "html/entities.hpp"
#include "text/ascii.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t most_steps = 50'000;
constexpr int deepest_at_rules = 8;
constexpr std::size_t cost_of_a_rule = 40, cost_of_a_sheet = 200, cost_of_a_parsed_byte = 8;
constexpr Colour link_blue{Colour::solid, 0, 0, 238};

std::size_t last_style_tag(std::string_view html) {
    std::size_t last = npos;
    for (std::size_t at = 0; (at = html.find('<', at)) != npos; ++at) {
        if (starts_with(html.substr(at), "<style")) last = at;
    }
    return last;
}

// Says whether the rules inside the likes of `@media print` apply.
Applies at_rule_applies(std::string_view prelude) {
    if (starts_with(prelude, "@media")) return media_applies(prelude.substr(6));
    if (starts_with(prelude, "@layer")) return Applies::surely;
    const bool is_conditional = starts_with(prelude, "@supports") ||
                                starts_with(prelude, "@container") ||
                                starts_with(prelude, "@scope");
    return is_conditional ? Applies::perhaps : Applies::never;
}

bool has_variables(std::string_view css) { return css.find("--") != npos; }

std::string attribute_text(std::string_view escaped) {
    std::string value;
    append_unescaped(value, escaped);
    return value;
}

// SVG gives some properties as attributes, and has elements that are never drawn.
Style from_svg_attributes(const Token& tag) {
    Declarations declared;
    for (const std::string_view name : {"display", "visibility", "opacity", "font-size"}) {
        const std::optional<std::string_view> value = tag.attribute(name);
        if (value) declared.add({name, lowered(trimmed(*value)), false});
    }
    if (tag.name == "desc" || tag.name == "metadata") declared.normal.undisplayed = true;
    if (tag.name == "text") declared.normal.breaks_line = true;
    if (tag.name == "svg") declared.normal.has_picture = true;  // any shape can be a background
    if (tag.name == "tspan" && (tag.attribute("y") || tag.attribute("dy"))) {
        declared.normal.breaks_line = true;
    }
    return declared.normal;
}

Style from_attributes(const Token& tag) {
    if (tag.is_svg) return from_svg_attributes(tag);
    Style style;
    const auto colour = [](std::string_view value) {
        return parse_colour(lowered(trimmed(value)));
    };
    for (const auto& [name, value] : tag.attributes) {
        if (equals(name, "hidden")) style.undisplayed = true;
        if (equals(name, "bgcolor")) style.background = colour(value);
        if (equals(name, "background")) style.has_picture = true;
        if (equals(name, "color") && tag.name == "font") style.ink = colour(value);
        if (equals(name, "text") && tag.name == "body") style.ink = colour(value);
        if (equals(name, "size") && tag.name == "font")
            style.font_size = Length{default_font_pixels};
        if (equals(name, "href") && tag.name == "a") style.ink = link_blue;
    }
    if (tag.name == std::string_view("pre")) style.keeps_lines = true;
    if (tag.name == std::string_view("template")) style.undisplayed = true;
    return style;
}

}  // namespace

Stylesheet::Stylesheet(std::string_view html, const OpenElements& open, Effort& effort)
    : open_(open), effort_(effort), variables_(open, effort) {
    const std::size_t last = last_style_tag(html);
    if (last == npos) return;
    Scanner scanner(html);
    for (const Token* token; scanner.position() <= last && (token = scanner.next());) {
        if (token->type != Token::start_tag || token->name != "style") continue;
        const std::string_view media = token->attribute("media").value_or("");
        if (!effort_.spend(cost_of_a_sheet + cost_of_a_parsed_byte * media.size())) return;
        const Applies applies = media_applies(lowered(attribute_text(media)));
        read_rules(sources_.emplace_back(simplified_css(token->content)), applies, 0);
    }
}

void Stylesheet::read_rules(std::string_view css, Applies applies, int depth) {
    if (applies == Applies::never || depth > deepest_at_rules || !effort_.spend(css.size())) return;
    for (std::size_t at; (at = find_outside_brackets(css, "{;")) < css.size();) {
        std::string_view prelude = trimmed(css.substr(0, at));
        const bool opens_block = css[at] == '{';
        css.remove_prefix(at + 1);
        if (!opens_block) continue;
        const std::string_view block = css.substr(0, find_outside_brackets(css, "}"));
        css.remove_prefix(std::min(block.size() + 1, css.size()));
        if (!effort_.spend(cost_of_a_rule + cost_of_a_parsed_byte * prelude.size())) return;
        for (const std::string_view marker : {"-->", "<!--"}) {
            if (starts_with(prelude, marker)) prelude = trimmed(prelude.substr(marker.size()));
        }
        if (starts_with(prelude, "@")) {
            read_rules(block, std::min(applies, at_rule_applies(prelude)), depth + 1);
        } else {
            add_rules(prelude, block, applies);
        }
    }
}

void Stylesheet::add_rules(std::string_view selectors, std::string_view block, Applies applies) {
    Block read{{}, has_variables(block) ? block : ""};
    read.declarations.read(block);
    if (read.text.empty() && read.declarations.normal.is_empty() &&
        read.declarations.important.is_empty()) {
        return;
    }
    // One selector that a browser rejects takes the others of its list with it.
    if (selectors.find(',') != npos) {
        for_each_item(selectors, ",", [&](std::string_view text) {
            if (!parse_selector(text)) applies = Applies::perhaps;
        });
    }
    for_each_item(selectors, ",", [&](std::string_view text) {
        if (matcher_.size() >= most_steps) effort_.spend(npos);
        std::optional<Selector> selector =
            effort_.spend(cost_of_a_rule) ? parse_selector(text) : std::nullopt;
        if (!selector || selector->applies == Applies::never) return;
        const Rule rule{selector->specificity, blocks_.size(),
                        std::min(applies, selector->applies) == Applies::surely};
        const std::size_t number = matcher_.add(std::move(*selector));
        rules_.resize(matcher_.size());
        rules_[number].push_back(rule);
    });
    blocks_.push_back(read);
}

// Returns the rules that match, the weakest first.
std::vector<Stylesheet::Rule> Stylesheet::matching(const Token& tag, const Element& element) {
    std::vector<Rule> matches;
    if (rules_.empty() || effort_.is_spent()) return matches;
    for (const std::size_t number : matcher_.matches(tag, element, open_, effort_)) {
        if (!effort_.spend(cost_of_a_rule * rules_[number].size())) return {};
        matches.insert(matches.end(), rules_[number].begin(), rules_[number].end());
    }
    std::sort(matches.begin(), matches.end(), [](const Rule& a, const Rule& b) {
        return std::tie(a.specificity, a.block, a.is_sure) <
               std::tie(b.specificity, b.block, b.is_sure);
    });
    return matches;
}

Declarations Stylesheet::declared_for(const Token& tag, const Element& element,
                                      std::string_view own) {
    const std::vector<Rule> rules = matching(tag, element);
    std::vector<std::string_view> with_variables;
    for (const Rule& rule : rules) {
        const std::string_view text = blocks_[rule.block].text;
        if (rule.is_sure && !text.empty()) with_variables.push_back(text);
    }
    const bool own_has_variables = has_variables(own);
    if (own_has_variables) with_variables.push_back(own);
    variables_.define(element.serial, with_variables);

    Declarations all;
    for (const Rule& rule : rules) {
        const Block& block = blocks_[rule.block];
        const bool is_read_anew = !block.text.empty() && effort_.spend(2 * block.text.size());
        const Declarations its = is_read_anew ? variables_.read(block.text) : block.declarations;
        all.overlay(rule.is_sure ? its
                                 : Declarations{its.normal.only_revealing(),
                                                its.important.only_revealing()});
    }
    if (own.empty()) return all;
    Declarations inline_style;
    if (own_has_variables) {
        inline_style = variables_.read(own);
    } else {
        inline_style.read(own);
    }
    all.overlay(inline_style);
    return all;
}

Style Stylesheet::style_of(const Token& tag, const Element& element) {
    Style style = from_attributes(tag);
    const auto own = tag.attribute("style");
    if (!own && (rules_.empty() || effort_.is_spent())) return style;
    const Declarations declared =
        declared_for(tag, element, own ? simplified_css(attribute_text(*own)) : "");
    style.overlay(declared.normal);
    style.overlay(declared.important);
    return style;
}

}  // namespace spamsvm::html
