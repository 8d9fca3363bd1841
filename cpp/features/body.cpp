#include "features/body.hpp"

#include <algorithm>

#include "features/headers.hpp"
#include "features/tokens.hpp"
#include "html/entities.hpp"
#include "text/spelling.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr Family subject_words(View::words, "subject");
constexpr Family grams(View::text_grams, "text");
constexpr Family markup(View::structure, "html");
constexpr Family attached_markup(View::structure, "attached page has");

constexpr std::size_t gram_budget = 1500;
constexpr std::size_t longest_markup = 40;
constexpr std::size_t unlimited = static_cast<std::size_t>(-1);
constexpr std::size_t grams_in_a_word = 5, words_for_a_link = 25;
constexpr std::size_t bytes_in_a_short_word = 4, most_bytes_in_a_quoted_word = 50;
// Above more words than these, quoted spam is what a person writes about, and no pitch of theirs.
constexpr std::size_t longest_lead_in = 20;
constexpr std::size_t shortest_letter = 10;

constexpr Weighting for_attachments{20, 30, 40, 16, 2};
constexpr Weighting for_pictures{10, 40, 60, unlimited, 0};
constexpr Weighting for_quotes{3, 8, 20, 16, 0};

std::string unescaped(std::string_view attribute) {
    std::string value;
    html::append_unescaped(value, attribute.substr(0, longest_link));
    return value;
}

}  // namespace

void add_bare_text(FeatureSet& features, Text subject, Text text) {
    add_words(features, subject_words, subject);
    add_words(features, words, subject);
    add_words(features, words, text);
    add_grams(features, grams, text, add_grams(features, grams, subject, gram_budget));
}

BodyReader::BodyReader(FeatureSet& features, const PublicSuffixes& suffixes,
                       Span<Phrase> boilerplate)
    : features_(features),
      links_(features, suffixes),
      boilerplate_(boilerplate),
      grams_left_(gram_budget) {}

void BodyReader::read_subject(std::string_view subject) {
    subject_ = subject;
    std::size_t count;
    const Text text = prose_.subject = read_words(subject_words, subject, count);
    add_words(features_, words, text);
    links_.read_in_text(text, unlimited);
    grams_left_ = add_grams(features_, grams, text, grams_left_);
}

void BodyReader::read_letter(const Body& body) {
    if (!body.is_html) return read_whole(own_part(split_at_quotes(body.text, subject_)));
    html::Page page = html::render(body.text, effort_, [&](const auto& tag) { read_tag(tag); });
    note_amount("hidden letters", page.hidden_letters);
    note_amount("words broken by markup", page.broken_words);
    pictures_.text += page.picture_text;
    read_whole(own_part(split_at_quotes(std::move(page), subject_)));
}

void BodyReader::read_attachments(const std::vector<Body>& attachments) {
    if (!attachments.empty() && own_.all_words >= shortest_letter)
        prose_.layers.push_back({0, prose_.text.size()});
    Allowance left = allowance(for_attachments);
    for (const Body& body : attachments) {
        const Layer layer = own_part(layers_of_attachment(body));
        left.words == unlimited ? read_whole(layer) : read_within(layer, left);
    }
}

// Anyone can write a bounce, so what it says itself may be the pitch.
void BodyReader::read_notices(const std::vector<Body>& notices) {
    for (const Body& body : notices) {
        const Layer layer = layers_of_attachment(body).own;
        if (is_blank()) {
            read_whole(layer);
        } else {
            add_only_to_prose(layer.text);
        }
    }
}

void BodyReader::read_pictures() {
    if (pictures_.text.empty() || own_.all_words >= for_pictures.letter) return;
    Allowance left = allowance(for_pictures);
    left.words == unlimited ? read_whole(pictures_) : read_within(pictures_, left);
}

void BodyReader::read_quotes() {
    const bool may_hold_pitch = own_.all_words <= longest_lead_in;
    const std::size_t start = prose_.text.size();
    // A link with next to no words is a pitch too, and no mere note above a quotation.
    if (own_.links > 0) own_.all_words += words_for_a_link;
    Allowance left = allowance(for_quotes);
    for (Layer& layer : quoted_) {
        if (left.words == unlimited) {
            read_whole(layer);
        } else {
            if (may_hold_pitch) add_only_to_prose(layer.text);
            layer.text.resize(
                std::min(layer.text.size(), left.words * most_bytes_in_a_quoted_word));
            read_within(layer, left);
        }
    }
    if (left.words != unlimited && prose_.text.size() > start)
        prose_.layers.push_back({start, prose_.text.size()});
}

void BodyReader::compare_with_shown(std::string_view plain) {
    text::Disguises ignored;
    std::size_t all = 0, unshown = 0;
    for_each_word(text::fold(split_at_quotes(plain, subject_).own.text, ignored), [&](Text word) {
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
    if (seen_.spelled_words) features_.add(disguise, "spelled-out words");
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
Layer BodyReader::own_part(Layers layers) {
    if (layers.has_filler) features_.add(disguise, "text far below");
    if (!layers.quoted.text.empty()) quoted_.push_back(std::move(layers.quoted));
    return std::move(layers.own);
}

// A browser opens an attached page, and so runs what no mail program would.
Layers BodyReader::layers_of_attachment(const Body& body) {
    if (!body.is_html) return split_at_quotes(body.text, subject_);
    std::vector<Layer::Link> targets;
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
    Layers layers = split_at_quotes(std::move(page), subject_);
    layers.own.links.insert(layers.own.links.begin(), targets.begin(), targets.end());
    return layers;
}

// Adds the words, sets `count` to their number, and returns the text as it was read.
std::u32string BodyReader::read_words(const Family& family, std::string_view utf8,
                                      std::size_t& count, WordList* list) {
    const std::size_t size = features_.size(), listed = list ? list->ids.size() : 0;
    std::u32string text;
    const auto read = [&](std::string_view source) {
        text = text::fold(source, seen_);
        remove_boilerplate(text, boilerplate_);
        const WordCount found = add_words(features_, family, text, list, next_in_prose());
        count = found.all;
        return found.may_be_spelled;
    };
    if (!read(utf8)) return text;
    if (const std::optional<std::string> joined = text::with_spelled_words_joined(utf8)) {
        features_.shrink_to(size);
        if (list) list->shrink_to(listed);
        read(*joined);
        seen_.spelled_words = true;
    }
    return text;
}

void BodyReader::add_prose(std::u32string text) {
    if (prose_.text.empty()) {
        prose_.text = std::move(text);
    } else {
        prose_.text.append(1, ' ').append(text);
    }
}

void BodyReader::add_only_to_prose(std::string_view utf8) {
    text::Disguises ignored;
    std::u32string text = text::fold(utf8, ignored);
    for_hashed_words(text, words.seed, [&](Span<HashedWord> some) {
        prose_.words.append(some, words, next_in_prose());
    });
    add_prose(std::move(text));
}

void BodyReader::read_whole(const Layer& layer) {
    const std::size_t features_before = features_.size(), grams_before = grams_left_;
    if (prose_.text.empty()) prose_.words.reserve(layer.text.size() / bytes_in_a_short_word);
    std::size_t count;
    std::u32string text = read_words(words, layer.text, count, &prose_.words);
    own_.all_words += count;
    own_.new_words += features_.size() - features_before;
    own_.links += links_.read_in_text(text, unlimited) + layer.links.size();
    grams_left_ = add_grams(features_, grams, text, grams_left_);
    own_.new_grams += grams_before - grams_left_;
    for (const auto& [target, shown] : layer.links) links_.read(target, shown);
    add_prose(std::move(text));
}

void BodyReader::read_within(const Layer& layer, Allowance& left) {
    text::Disguises ignored;
    const std::u32string text = text::fold(layer.text, ignored);
    for_each_word(text, [&](Text word) {
        if (left.words == 0 || features_.has(words, word)) return;
        features_.add(words, word);
        --left.words;
    });
    const std::size_t most_grams = std::min(left.grams, grams_left_);
    const std::size_t added = most_grams - add_grams(features_, grams, text, most_grams);
    left.grams -= added;
    grams_left_ -= added;
    for (const auto& [target, shown] : layer.links) {
        if (left.links == 0) break;
        links_.read(target, shown);
        --left.links;
    }
    left.links -= links_.read_in_text(text, left.links);
}

void BodyReader::read_tag(const html::Token& tag) {
    const std::string_view name = std::string_view(tag.name).substr(0, longest_markup);
    features_.add(markup, name);
    for (const html::Attribute& attribute : tag.attributes) {
        token_.assign(name).push_back(' ');
        for (const char c : attribute.name.substr(0, longest_markup)) token_ += text::to_lower(c);
        features_.add(markup, token_);
        if (text::equals(attribute.name, "src")) {
            links_.read(unescaped(attribute.value), "");
        }
    }
}

void BodyReader::note_amount(const char* what, std::size_t amount) {
    for (std::size_t least = 1; least <= amount && least <= 1000; least *= 10) {
        features_.add(disguise, std::to_string(least) + " or more " + what);
    }
}

}  // namespace spamsvm::features
