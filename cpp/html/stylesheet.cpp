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
constexpr std::size_t most_selectors = 20'000;
constexpr std::size_t longest_type_selector = 32;
constexpr Colour link_blue{Colour::solid, 0, 0, 238};

std::size_t last_style_tag(std::string_view html) {
    std::size_t last = npos;
    for (std::size_t at = 0; (at = html.find('<', at)) != npos; ++at) {
        if (starts_with(html.substr(at), "<style")) last = at;
    }
    return last;
}

// Whether a media query holds on an ordinary screen.
bool always_applies(std::string_view query) {
    for (const std::string_view word : {"max-", "print", "prefers", "not ", "speech", "ratio"}) {
        if (contains(query, word)) return false;
    }
    return true;
}

std::string attribute_text(std::string_view escaped) {
    std::string value;
    append_unescaped(value, escaped);
    return value;
}

Style from_attributes(const Token& tag) {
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
    if (tag.name == "template") style.undisplayed = true;
    return style;
}

void overlay(Declarations& earlier, const Declarations& later) {
    earlier.normal.overlay(later.normal);
    earlier.important.overlay(later.important);
}

}  // namespace

Stylesheet::Stylesheet(std::string_view html) {
    const std::size_t last = last_style_tag(html);
    if (last == npos) return;
    Scanner scanner(html);
    for (const Token* token; scanner.position() <= last && (token = scanner.next());) {
        if (token->type != Token::start_tag || token->name != "style") continue;
        if (always_applies(token->attribute("media").value_or(""))) {
            read_rules(simplified_css(token->content));
        }
    }
}

void Stylesheet::read_rules(std::string_view css) {
    std::size_t depth = 0;     // of at-rules such as @media
    std::size_t doubt = npos;  // the depth of the outermost one that may not apply
    for (std::size_t at; (at = css.find_first_of("{};")) != npos;) {
        std::string_view prelude = trimmed(css.substr(0, at));
        const char mark = css[at];
        css.remove_prefix(at + 1);
        if (starts_with(prelude, "<!--")) prelude = trimmed(prelude.substr(4));
        if (mark == '}' && depth > 0 && --depth == doubt) doubt = npos;
        if (mark != '{') continue;
        if (starts_with(prelude, "@")) {
            const bool applies = starts_with(prelude, "@media") && always_applies(prelude);
            if (!applies) doubt = std::min(doubt, depth);
            ++depth;
            continue;
        }
        const std::string_view block = css.substr(0, css.find('}'));
        css.remove_prefix(std::min(block.size() + 1, css.size()));
        Declarations declarations;
        declarations.read(block);
        for_each_piece(prelude, ',', [&](std::string_view selector) {
            add_rule(trimmed(selector), declarations, doubt == npos);
        });
    }
}

void Stylesheet::add_rule(std::string_view selector, Declarations declarations, bool certain) {
    std::string_view key = selector.substr(0, selector.find('['));
    key = key.substr(key.find_last_of(" \t\n>+~") + 1);
    key = key.substr(0, key.find(':'));
    const std::size_t first = key.find_first_of(".#"), last = key.find_last_of(".#");
    if (first != last) key = key.substr(last);
    if (key.empty() || (rules_.size() >= most_selectors && !rules_.count(std::string(key)))) return;
    if (!certain || key != selector) {
        declarations = {declarations.normal.only_revealing(),
                        declarations.important.only_revealing()};
    }
    Rule& rule = rules_[std::string(key)];
    overlay(rule.declarations, declarations);
    rule.specificity = 100 * contains(key, "#") + 10 * contains(key, ".") + is_alpha(key[0]);
    rule.order = ++rules_read_;
}

Declarations Stylesheet::matching(const Token& tag) const {
    std::vector<const Rule*> matches;
    const auto match = [&](const std::string& key) {
        if (const auto found = rules_.find(key); found != rules_.end()) {
            matches.push_back(&found->second);
        }
    };
    const auto match_names = [&](std::string_view attribute, char mark) {
        const std::string names = lowered(attribute_text(tag.attribute(attribute).value_or("")));
        const auto in_name = [](char c) { return !is_space(c); };
        for_each_run(std::string_view(names), in_name, [&](std::string_view name) {
            const std::string key = mark + std::string(name);
            match(key);
            if (tag.name.size() <= longest_type_selector) match(tag.name + key);
        });
    };
    match("*");
    match(tag.name);
    match_names("class", '.');
    match_names("id", '#');
    std::sort(matches.begin(), matches.end(), [](const Rule* a, const Rule* b) {
        return std::tie(a->specificity, a->order) < std::tie(b->specificity, b->order);
    });
    Declarations all;
    for (const Rule* rule : matches) overlay(all, rule->declarations);
    return all;
}

Style Stylesheet::style_of(const Token& tag) const {
    Style style = from_attributes(tag);
    const auto own = tag.attribute("style");
    if (!own && rules_.empty()) return style;
    Declarations declared = rules_.empty() ? Declarations{} : matching(tag);
    if (own) {
        Declarations inline_style;
        inline_style.read(simplified_css(attribute_text(*own)));
        overlay(declared, inline_style);
    }
    style.overlay(declared.normal);
    style.overlay(declared.important);
    return style;
}

}  // namespace spamsvm::html
