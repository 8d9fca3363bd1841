#include "features/body.hpp"

#include <algorithm>

#include "features/headers.hpp"
#include "features/links.hpp"
#include "features/tokens.hpp"
#include "html/entities.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr Family subject_words(View::words, "subject");
constexpr Family grams(View::text_grams, "text");
constexpr Family markup(View::structure, "html");
constexpr Family attached_markup(View::structure, "attached page has");

constexpr std::size_t gram_budget = 1500;
constexpr std::size_t longest_markup = 40;
constexpr std::size_t longest_link = 2000;
constexpr std::size_t unlimited = static_cast<std::size_t>(-1);
constexpr std::size_t grams_in_a_word = 5, words_for_a_link = 25;
constexpr std::size_t most_bytes_in_a_quoted_word = 50;

constexpr Weighting for_attachments{20, 30, 40, 16, 2};
constexpr Weighting for_quotes{3, 8, 20, 16, 0};

std::string unescaped(std::string_view attribute) {
    std::string value;
    html::append_unescaped(value, attribute.substr(0, longest_link));
    return value;
}

}  // namespace

BodyReader::BodyReader(FeatureSet& features, const PublicSuffixes& suffixes)
    : features_(features), suffixes_(suffixes), grams_left_(gram_budget) {}

void BodyReader::read_subject(std::string_view subject) {
    const std::u32string text = text::fold(subject, seen_);
    add_words(features_, subject_words, text);
    add_words(features_, words, text);
    add_links_in_text(features_, text, unlimited);
    grams_left_ = add_grams(features_, grams, text, grams_left_);
}

void BodyReader::read_letter(const Body& body) {
    if (!body.is_html) return read_whole(own_part(split_at_quotes(body.text)));
    html::Page page = html::render(body.text, effort_, [&](const auto& tag) { read_tag(tag); });
    note_amount("hidden letters", page.hidden_letters);
    note_amount("words broken by markup", page.broken_words);
    read_whole(own_part(split_at_quotes(std::move(page))));
}

void BodyReader::read_attachments(const std::vector<Body>& attachments) {
    Allowance left = allowance(for_attachments);
    for (const Body& body : attachments) {
        const Passage passage = own_part(passages_of_attachment(body));
        left.words == unlimited ? read_whole(passage) : read_within(passage, left);
    }
}

void BodyReader::read_quotes() {
    // A link with next to no words is a pitch too, and no mere note above a quotation.
    if (own_.links > 0) own_.all_words += words_for_a_link;
    Allowance left = allowance(for_quotes);
    for (Passage& passage : quoted_) {
        if (left.words == unlimited) {
            read_whole(passage);
        } else {
            passage.text.resize(
                std::min(passage.text.size(), left.words * most_bytes_in_a_quoted_word));
            read_within(passage, left);
        }
    }
}

void BodyReader::compare_with_shown(std::string_view plain) {
    text::Disguises ignored;
    std::size_t all = 0, unshown = 0;
    for_each_word(text::fold(split_at_quotes(plain).own.text, ignored), [&](Text word) {
        ++all;
        unshown += !features_.has(words, word);
    });
    if (unshown * 4 > all * 3) features_.add(disguise, "plain part differs");
}

void BodyReader::note_disguises() {
    if (seen_.invisible_characters) features_.add(disguise, "invisible characters");
    if (seen_.look_alikes) features_.add(disguise, "look-alike letters");
    if (seen_.styled_letters) features_.add(disguise, "styled letters");
    if (seen_.reversed_text) features_.add(disguise, "reversed text");
    if (effort_.is_spent()) features_.add(disguise, "style sheet too intricate");
}

BodyReader::Allowance BodyReader::allowance(const Weighting& weighting) const {
    const auto& [note, letter, most_bonus, ratio, least_links] = weighting;
    if (own_.all_words <= note) return {unlimited, unlimited, unlimited};
    const std::size_t lacking = letter - std::min(own_.all_words, letter);
    const std::size_t bonus = most_bonus * lacking / (letter - note);
    return {own_.new_words / ratio + bonus, own_.new_grams / ratio + bonus * grams_in_a_word,
            std::max(own_.links / ratio, least_links)};
}

// Puts the quoted part by, to be read when it is known how much else there is.
Passage BodyReader::own_part(Passages passages) {
    if (!passages.quoted.text.empty()) quoted_.push_back(std::move(passages.quoted));
    return std::move(passages.own);
}

// A browser opens an attached page, and so runs what no mail program would.
Passages BodyReader::passages_of_attachment(const Body& body) {
    if (!body.is_html) return split_at_quotes(body.text);
    std::vector<Passage::Link> targets;
    const auto add_targets_in = [&](std::string_view code) {
        for (std::size_t at = 0; (at = code.find("http", at)) != code.npos;) {
            const std::string_view url = code.substr(at, code.find_first_of("\"'` <>\n", at) - at);
            if (url.find("://") != url.npos) targets.push_back({unescaped(url), ""});
            at += url.size();
        }
    };
    html::Page page = html::render(body.text, effort_, [&](const html::Token& tag) {
        if (tag.name == "script") {
            features_.add(attached_markup, "a script");
            add_targets_in(tag.content);
        } else if (tag.name == "form") {
            features_.add(attached_markup, "a form");
            if (const auto url = tag.attribute("action")) targets.push_back({unescaped(*url), ""});
        } else if (tag.name == "input" &&
                   text::equals(tag.attribute("type").value_or(""), "password")) {
            features_.add(attached_markup, "a password field");
        } else if (tag.name == "meta" &&
                   text::equals(tag.attribute("http-equiv").value_or(""), "refresh")) {
            features_.add(attached_markup, "a redirection");
            add_targets_in(tag.attribute("content").value_or(""));
        } else if (tag.name == "iframe") {
            add_targets_in(tag.attribute("src").value_or(""));
        }
    });
    Passages passages = split_at_quotes(std::move(page));
    passages.own.links.insert(passages.own.links.begin(), targets.begin(), targets.end());
    return passages;
}

void BodyReader::read_whole(const Passage& passage) {
    const std::u32string text = text::fold(passage.text, seen_);
    const std::size_t features_before = features_.size(), grams_before = grams_left_;
    own_.all_words += add_words(features_, words, text);
    own_.new_words += features_.size() - features_before;
    own_.links += add_links_in_text(features_, text, unlimited) + passage.links.size();
    grams_left_ = add_grams(features_, grams, text, grams_left_);
    own_.new_grams += grams_before - grams_left_;
    for (const auto& [target, shown] : passage.links) read_link(target, shown);
}

void BodyReader::read_within(const Passage& passage, Allowance& left) {
    text::Disguises ignored;
    const std::u32string text = text::fold(passage.text, ignored);
    for_each_word(text, [&](Text word) {
        if (left.words == 0 || features_.has(words, word)) return;
        features_.add(words, word);
        --left.words;
    });
    const std::size_t most_grams = std::min(left.grams, grams_left_);
    const std::size_t added = most_grams - add_grams(features_, grams, text, most_grams);
    left.grams -= added;
    grams_left_ -= added;
    for (const auto& [target, shown] : passage.links) {
        if (left.links == 0) break;
        read_link(target, shown);
        --left.links;
    }
    left.links -= add_links_in_text(features_, text, left.links);
}

void BodyReader::read_tag(const html::Token& tag) {
    const std::string_view name = std::string_view(tag.name).substr(0, longest_markup);
    features_.add(markup, name);
    for (const html::Attribute& attribute : tag.attributes) {
        token_.assign(name).push_back(' ');
        for (const char c : attribute.name.substr(0, longest_markup)) token_ += text::to_lower(c);
        features_.add(markup, token_);
        if (text::equals(attribute.name, "src") || text::equals(attribute.name, "action")) {
            read_link(unescaped(attribute.value), "");
        }
    }
}

void BodyReader::read_link(std::string_view target, std::string_view shown) {
    text::Disguises ignored;
    const std::u32string url = text::fold(target.substr(0, longest_link), ignored);
    add_link(features_, url);
    if (shown.find('.') != shown.npos &&
        names_another_host(text::fold(shown, ignored), url, suffixes_)) {
        features_.add(disguise, "link text names another host");
    }
}

void BodyReader::note_amount(const char* what, std::size_t amount) {
    for (std::size_t least = 1; least <= amount && least <= 1000; least *= 10) {
        features_.add(disguise, std::to_string(least) + " or more " + what);
    }
}

}  // namespace spamsvm::features
