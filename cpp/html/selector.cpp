#include "html/selector.hpp"

#include <algorithm>

#include "html/css_syntax.hpp"
#include "html/entities.hpp"

namespace spamsvm::html {
namespace {

using namespace text;
using View = std::string_view;

constexpr std::size_t type_weight = 1, class_weight = 1 << 10, id_weight = 1 << 20;
constexpr std::size_t longest_selector = 4000;

// These need a reader's action, or style something other than the element's text.
constexpr View inactive_pseudos[] = {"hover",  "active", "focus",     "visited", "target",
                                     "before", "after",  "selection", "marker",  "placeholder"};
constexpr View untested_pseudos[] = {
    "link",          "any-link",     "not",          "is",          "where",
    "has",           "empty",        "checked",      "first-line",  "first-letter",
    "first-child",   "last-child",   "only-child",   "nth-child",   "nth-last-child",
    "first-of-type", "last-of-type", "only-of-type", "nth-of-type", "nth-last-of-type",
    "lang"};

std::string plain_value(View escaped) {
    std::string value;
    append_unescaped(value, escaped);
    return lowered(value);
}

bool passes(const AttributeTest& test, const Token& tag) {
    const std::optional<View> escaped = tag.attribute(test.name);
    if (!escaped || !test.comparison) return escaped.has_value();
    const std::string value = plain_value(*escaped), wanted(test.value);
    if (test.comparison == '=') return value == wanted;
    if (wanted.empty() || wanted.size() > value.size()) return false;
    switch (test.comparison) {
        case '^':
            return starts_with(value, wanted);
        case '$':
            return value.substr(value.size() - wanted.size()) == wanted;
        case '|':
            return starts_with(value + '-', wanted + '-');
        case '~':
            return (' ' + value + ' ').find(' ' + wanted + ' ') != value.npos;
        default:
            return value.find(wanted) != value.npos;
    }
}

class SelectorParser {
public:
    explicit SelectorParser(View text) : rest_(text) {}

    std::optional<Selector> parse() && {
        for (char combinator = ' ';;) {
            const View start = rest_;
            Compound compound;
            compound.is_child = combinator == '>';
            if (!read_compound(compound) || rest_.size() == start.size()) return std::nullopt;
            compound.source = start.substr(0, start.size() - rest_.size());
            if (combinator == '+' || combinator == '~') {  // a sibling has the same ancestors
                compound.is_child = selector_.compounds.back().is_child;
                selector_.compounds.pop_back();
                limit_to(Applies::perhaps);
            }
            selector_.compounds.push_back(std::move(compound));
            if (rest_.empty()) return std::move(selector_);
            const bool is_spaced = is_space(rest_[0]);
            rest_ = trimmed(rest_);
            combinator = take('>') ? '>' : take('+') ? '+' : take('~') ? '~' : ' ';
            if (combinator == ' ' && !is_spaced) return std::nullopt;
            rest_ = trimmed(rest_);
        }
    }

private:
    bool read_compound(Compound& compound) {
        if (!take('*') && !rest_.empty() && is_alpha(rest_[0])) {
            compound.keys.push_back(take_name());
            selector_.specificity += type_weight;
        }
        for (bool is_valid = true;;) {
            const View start = rest_;
            if (take('.') || take('#')) {
                const View name = take_name();
                is_valid = !name.empty() && !is_digit(name[0]);
                compound.keys.push_back(start.substr(0, name.size() + 1));
            } else if (take('[')) {
                is_valid = read_attribute(compound);
            } else if (take(':')) {
                is_valid = read_pseudo(compound);
            } else {
                return true;
            }
            if (!is_valid) return false;
            selector_.specificity += start[0] == '#' ? id_weight : class_weight;
        }
    }

    bool read_attribute(Compound& compound) {
        rest_ = trimmed(rest_);
        AttributeTest test{take_name(), 0, {}};
        View rest = trimmed(take_until("]"));
        if (!rest.empty()) {
            test.comparison = rest[0];
            const std::size_t size = rest[0] == '=' ? 1 : 2;
            if (View("=^$|~*").find(rest[0]) == rest.npos || rest.find('=') != size - 1)
                return false;
            rest = trimmed(rest.substr(size));
            const bool is_quoted = starts_with(rest, "\"") || starts_with(rest, "'");
            test.value = is_quoted ? rest.substr(1, rest.find(rest[0], 1) - 1) : rest;
        }
        compound.attributes.push_back(test);
        return !test.name.empty() && take(']');
    }

    bool read_pseudo(Compound& compound) {
        take(':');
        const View name = take_name();
        if (take('(') && (take_until(")").empty() || !take(')'))) return false;
        if (name == "root") {
            compound.keys.push_back("html");
            return true;
        }
        const bool is_inactive = is_among(name, inactive_pseudos);
        limit_to(is_inactive ? Applies::never : Applies::perhaps);
        return is_inactive || is_among(name, untested_pseudos);
    }

    void limit_to(Applies most) { selector_.applies = std::min(selector_.applies, most); }

    bool take(char mark) {
        const bool is_next = !rest_.empty() && rest_[0] == mark;
        rest_.remove_prefix(is_next);
        return is_next;
    }

    View take_first(std::size_t size) {
        const View taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    View take_name() {
        const auto end = std::find_if_not(rest_.begin(), rest_.end(), in_css_name);
        return take_first(static_cast<std::size_t>(end - rest_.begin()));
    }

    View take_until(View mark) { return take_first(find_outside_brackets(rest_, mark)); }

    View rest_;
    Selector selector_;
};

}  // namespace

Subject::Subject(const Token& its_tag) : tag(its_tag), keys{"*", its_tag.name} {
    if (const auto id = tag.attribute("id")) keys.push_back('#' + plain_value(*id));
    if (const auto classes = tag.attribute("class")) {
        const std::string names = plain_value(*classes);
        for_each_run(
            View(names), [](char c) { return !is_space(c); },
            [&](View name) { keys.push_back('.' + std::string(name)); });
    }
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
}

bool Compound::matches(const Subject& subject) const {
    const auto has_key = [&](View key) {
        return std::binary_search(subject.keys.begin(), subject.keys.end(), key);
    };
    return std::all_of(keys.begin(), keys.end(), has_key) &&
           std::all_of(attributes.begin(), attributes.end(),
                       [&](const AttributeTest& test) { return passes(test, subject.tag); });
}

std::optional<Selector> parse_selector(View text) {
    if (text.size() > longest_selector) return std::nullopt;
    return SelectorParser(trimmed(text)).parse();
}

}  // namespace spamsvm::html
