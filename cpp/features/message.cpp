#include "features/message.hpp"

#include <algorithm>

#include "features/links.hpp"
#include "features/sender.hpp"
#include "features/tokens.hpp"
#include "html/entities.hpp"
#include "html/page.hpp"
#include "text/folding.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr Family words(View::words, "");
constexpr Family subject_words(View::words, "subject");
constexpr Family grams(View::text_grams, "text");
constexpr Family markup(View::structure, "html");

constexpr std::size_t gram_budget = 1500;
constexpr std::size_t longest_markup = 40;
constexpr std::size_t longest_link_text = 200;
constexpr std::size_t longest_link = 2000;

class ViewReader {
public:
    explicit ViewReader(FeatureSet& features) : features_(features) {}

    void read_subject(std::string_view subject) {
        const std::u32string text = text::fold(subject, seen_);
        add_words(features_, subject_words, text);
        read_folded(text);
    }

    void read_plain(std::string_view utf8) { read_folded(text::fold(utf8, seen_)); }

    void read_html(std::string_view source) {
        const html::Page page =
            html::render(source, [&](const html::Token& tag) { read_tag(tag); });
        read_plain(page.text);
        for (const html::Link& link : page.links) {
            const std::size_t size = std::min(link.text_end - link.text_start, longest_link_text);
            read_link(link.target, std::string_view(page.text).substr(link.text_start, size));
        }
        note_amount("hidden letters", page.hidden_letters);
        note_amount("words broken by markup", page.broken_words);
    }

    // A plain part that says something else is a decoy: only that fact is learned.
    void compare_with_shown(std::string_view plain) {
        text::Disguises ignored;
        std::size_t all = 0, unshown = 0;
        for_each_word(text::fold(plain, ignored), [&](Text word) {
            ++all;
            unshown += !features_.has(words, word);
        });
        if (unshown * 4 > all * 3) features_.add(disguise, "plain part differs");
    }

    void note_disguises() {
        if (seen_.invisible_characters) features_.add(disguise, "invisible characters");
        if (seen_.look_alikes) features_.add(disguise, "look-alike letters");
        if (seen_.styled_letters) features_.add(disguise, "styled letters");
        if (seen_.reversed_text) features_.add(disguise, "reversed text");
    }

private:
    void read_folded(Text text) {
        add_words(features_, words, text);
        add_links_in_text(features_, text);
        grams_left_ = add_grams(features_, grams, text, grams_left_);
    }

    void read_tag(const html::Token& tag) {
        const std::string_view name = std::string_view(tag.name).substr(0, longest_markup);
        features_.add(markup, name);
        for (const html::Attribute& attribute : tag.attributes) {
            token_.assign(name).push_back(' ');
            for (const char c : attribute.name.substr(0, longest_markup))
                token_ += text::to_lower(c);
            features_.add(markup, token_);
            if (text::equals(attribute.name, "src") || text::equals(attribute.name, "action")) {
                token_.clear();
                html::append_unescaped(token_, attribute.value.substr(0, longest_link));
                read_link(token_, "");
            }
        }
    }

    void read_link(std::string_view target, std::string_view shown) {
        text::Disguises ignored;
        const std::u32string url = text::fold(target.substr(0, longest_link), ignored);
        add_link(features_, url);
        if (shown.find('.') != shown.npos && names_another_host(text::fold(shown, ignored), url)) {
            features_.add(disguise, "link text names another host");
        }
    }

    void note_amount(const char* what, std::size_t amount) {
        for (std::size_t least = 1; least <= amount && least <= 1000; least *= 10) {
            features_.add(disguise, std::to_string(least) + " or more " + what);
        }
    }

    FeatureSet& features_;
    text::Disguises seen_;
    std::size_t grams_left_ = gram_budget;
    std::string token_;
};

void add_keywords_of(FeatureSet& features, std::string_view utf8) {
    std::size_t start = 0;
    for (std::size_t at = 0; at < utf8.size();) {
        const std::size_t before = at;
        const char32_t c = text::next_char(utf8, at);
        if (c < 0x80 ? !text::is_space(c) : text::kind_of(c) != text::Kind::space) continue;
        if (before > start) features.add(words, utf8.substr(start, before - start));
        start = at;
    }
    if (start < utf8.size()) features.add(words, utf8.substr(start));
}

}  // namespace

void add_views(FeatureSet& features, const Message& message) {
    ViewReader reader(features);
    reader.read_subject(message.subject);
    for (const auto& [is_html, text] : message.shown) {
        is_html ? reader.read_html(text) : reader.read_plain(text);
    }
    for (const std::string_view plain : message.passed_over) reader.compare_with_shown(plain);
    reader.note_disguises();
    add_fields(features, message.fields);
    add_sender(features, message.fields);
    for (const auto& [family, token] : message.facts) {
        features.add(Family(View::structure, family), token);
    }
}

void add_keywords(FeatureSet& features, const Message& message) {
    add_keywords_of(features, message.subject);
    for (const auto& [is_html, text] : message.shown) {
        add_keywords_of(features, is_html ? html::render(text, [](const auto&) {}).text : text);
    }
}

}  // namespace spamsvm::features
