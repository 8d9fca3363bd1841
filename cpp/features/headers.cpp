#include "features/headers.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "features/tokens.hpp"
#include "text/folding.hpp"

namespace spamsvm::features {
namespace {

using Text = std::u32string_view;

constexpr Family present(View::headers, "has header");
constexpr Family neighbours(View::headers, "header order");
constexpr Family id_shape(View::headers, "message-id shape");
constexpr Family grams(View::header_grams, "header text");

constexpr std::size_t gram_budget = 1000;
constexpr std::size_t longest_shape = 24;

// These are mostly signatures and dates. The sender view reads what matters in them.
bool is_credential(std::string_view name) {
    return name == "authentication-results" || name == "dkim-signature" || name == "received-spf";
}

// These are the same on all of a list's mail, spam or not.
bool is_routine(std::string_view name) {
    return name == "list-id" || name == "list-post" || name == "list-unsubscribe" ||
           name == "mailing-list" || name == "precedence" || name == "errors-to" ||
           name == "mime-version";
}

bool in_token(char32_t c) {
    static constexpr auto ascii = text::ascii_set("abcdefghijklmnopqrstuvwxyz0123456789.-_@=+");
    return c < 0x80 ? ascii[c] : text::kind_of(c) >= text::Kind::unspaced;
}

void add_token(FeatureSet& features, const Family& family, Text token) {
    if (std::any_of(token.begin(), token.end(), is_unspaced)) {
        add_words(features, family, token);
        return;
    }
    if (const std::size_t at = token.rfind('@'); at != token.npos) {
        features.add(family, token);
        features.add(family, token.substr(0, at + 1));
        token.remove_prefix(at + 1);
    }
    if (!token.empty()) add_host(features, family, token);
}

void add_tokens(FeatureSet& features, const Family& family, Text text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::size_t start = at;
        bool is_plain = true, has_dot = false;  // most are, and need no second look
        for (; at < text.size() && in_token(text[at]); ++at) {
            is_plain &= (text[at] != '@') & (text[at] < 0x80);
            has_dot |= text[at] == '.';
        }
        const Text token = text.substr(start, at - start);
        if (!is_plain) {
            add_token(features, family, token);
        } else if (has_dot) {
            add_host(features, family, token);
        } else if (!token.empty()) {
            features.add(family, token);
        }
    }
}

// Nearly all mail names the same recipient, whose every piece would repeat that one fact.
void add_recipients(FeatureSet& features, const Family& family, Text text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::size_t start = at;
        while (at < text.size() && in_token(text[at])) ++at;
        const Text token = text.substr(start, at - start);
        if (token.find('@') != token.npos) features.add(family, token);
    }
}

// Ciphers change as the years go by, and so they would tell a message's age.
void remove_ciphers(std::u32string& received) {
    std::size_t kept = 0, start = 0, depth = 0;
    for (const char32_t c : received) {
        if (c == '(' && depth++ == 0) start = kept;
        received[kept++] = c;
        if (c != ')' || depth == 0 || --depth > 0) continue;
        const Text comment(received.data() + start, kept - start);
        const auto has = [&](Text word) { return comment.find(word) != comment.npos; };
        if (has(U"tls") || has(U"cipher") || has(U"certificate")) kept = start;
    }
    received.resize(kept);
}

// A Received field without its date, its queue id, or the mailbox it was for.
std::u32string route_of(std::u32string received, bool keeps_ciphers) {
    received.resize(std::min(received.rfind(';'), received.size()));
    if (!keeps_ciphers) remove_ciphers(received);
    received.push_back(' ');
    std::size_t kept = 0, start = 0;
    bool skips = false;
    for (const char32_t c : received) {
        received[kept++] = c;
        if (c != ' ') continue;
        const Text word(received.data() + start, kept - start - 1);
        if (word.empty() || std::exchange(skips, word == U"id" || word == U"for")) kept = start;
        start = kept;
    }
    received.resize(kept);
    return received;
}

// What comes before the @ of a message's id is random, or spells the date.
std::string hosts_of_ids(std::string_view ids) {
    std::string hosts;
    for (std::size_t at = 0; (at = ids.find('<', at)) != ids.npos;) {
        const std::size_t end = std::min(ids.find('>', at), ids.size());
        const std::string_view id = ids.substr(at, end - at);
        hosts.append("<").append(id.substr(std::min(id.find('@'), id.size()))).append("> ");
        at = end;
    }
    return hosts;
}

// <20260101.AB12@host> has the shape <9.A9.
std::string shape_of(std::string_view id) {
    std::string shape;
    for (const char c : text::trimmed(id.substr(0, id.find('@')))) {
        const char kind = text::is_digit(c)   ? '9'
                          : text::is_upper(c) ? 'A'
                          : text::is_alpha(c) ? 'a'
                                              : c;
        if (shape.empty() || shape.back() != kind) shape += kind;
    }
    return shape.substr(0, longest_shape);
}

// The part of a field's value that is read, folded.
std::u32string text_of(std::string_view name, std::string_view value, bool whole,
                       text::Disguises& seen) {
    if (!whole && (name == "references" || name == "in-reply-to")) {
        return text::fold(hosts_of_ids(value), seen);
    }
    std::u32string text = text::fold(value, seen);
    if (name == "received") return route_of(std::move(text), whole);
    if (name == "message-id") {
        // What comes before the host often spells the date.
        const std::size_t at_sign = std::min(text.find('@'), text.size());
        text.erase(0, whole ? at_sign : at_sign + 1);
    }
    return text;
}

}  // namespace

void add_fields(FeatureSet& features, const std::vector<Field>& fields, bool whole) {
    std::size_t budget = gram_budget;
    std::string_view previous;
    std::string pair;
    std::vector<std::u32string> route;
    for (const auto& [name, value, written] : fields) {
        if (is_credential(name)) continue;
        const bool is_step = name == "received";
        // A step from no host is one inside a provider, which changes its insides at will.
        if (!whole && is_step && text::starts_with(text::trimmed(value), "by ")) continue;
        text::Disguises seen;
        std::u32string text = text_of(name, value, whole, seen);
        if (name == "message-id") features.add(id_shape, shape_of(value));
        if (name == "from" &&
            (seen.look_alikes || seen.styled_letters || seen.invisible_characters)) {
            features.add(disguise, "odd letters in From");
        }
        const Family family(View::headers, name);
        features.add(present, name);
        features.add(neighbours, pair.assign(previous).append(", ").append(name));
        (!whole && name == "to" ? add_recipients : add_tokens)(features, family, text);
        if (!whole && is_step) {
            route.push_back(std::move(text));
        } else if (whole || !is_routine(name)) {
            budget = add_grams(features, grams, text, budget);
        }
        previous = name;
    }
    // A long route would use up the budget, so it comes last, and from the sender's end.
    for (auto step = route.rbegin(); step != route.rend(); ++step) {
        budget = add_grams(features, grams, *step, budget);
    }
}

}  // namespace spamsvm::features
