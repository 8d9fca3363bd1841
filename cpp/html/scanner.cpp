#include "html/scanner.hpp"

#include <algorithm>

#include "text/ascii.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t most_attributes = 256;
constexpr std::string_view unshown_elements[] = {"style",  "script",  "title",
                                                 "iframe", "noembed", "noframes"};
constexpr std::string_view cdata_start = "<![CDATA[", cdata_end = "]]>";

bool in_name(char c) { return !is_space(c) && c != '/' && c != '>'; }

}  // namespace

std::optional<std::string_view> Token::attribute(std::string_view lower_name) const {
    for (const Attribute& found : attributes) {
        if (equals(found.name, lower_name)) return found.value;
    }
    return std::nullopt;
}

const Token* Scanner::next() {
    if (at_ >= html_.size()) return nullptr;
    token_.content = {};
    if (!markup_starts_at(at_)) {
        read_text();
    } else if (const std::size_t name = at_ + 1 + (html_[at_ + 1] == '/');
               name < html_.size() && is_alpha(html_[name])) {
        read_tag();
    } else if (open_pictures_ > 0 && html_.substr(at_, cdata_start.size()) == cdata_start) {
        read_character_data();
    } else {
        read_comment();
    }
    return &token_;
}

template <class Belongs>
std::string_view Scanner::take_while(const Belongs& belongs) {
    const std::size_t start = at_;
    while (at_ < html_.size() && belongs(html_[at_])) ++at_;
    return html_.substr(start, at_ - start);
}

bool Scanner::markup_starts_at(std::size_t at) const {
    if (html_[at] != '<' || at + 1 == html_.size()) return false;
    const char next = html_[at + 1];
    return is_alpha(next) || next == '/' || next == '!' || next == '?';
}

void Scanner::read_text() {
    const std::size_t start = at_;
    do {
        at_ = std::min(html_.find('<', at_ + 1), html_.size());
    } while (at_ < html_.size() && !markup_starts_at(at_));
    token_.type = Token::text;
    token_.content = html_.substr(start, at_ - start);
}

// Mail programs differ on a comment or <style> that is never closed, so it hides nothing here.
std::size_t Scanner::find_closer(std::string_view lower) {
    if (std::count(absent_closers_.begin(), absent_closers_.end(), lower)) return npos;
    for (std::size_t at = at_; (at = html_.find(lower[0], at)) != npos; ++at) {
        const std::string_view rest = html_.substr(at);
        if (starts_with(rest, lower) || (lower == "-->" && starts_with(rest, "--!>"))) return at;
    }
    absent_closers_.emplace_back(lower);
    return npos;
}

void Scanner::read_character_data() {
    const std::size_t start = at_ + cdata_start.size();
    const std::size_t end = std::min(html_.find(cdata_end, start), html_.size());
    token_.type = end > start ? Token::text : Token::comment;
    token_.content = html_.substr(start, end - start);
    at_ = std::min(end + cdata_end.size(), html_.size());
}

void Scanner::read_comment() {
    token_.type = Token::comment;
    if (starts_with(html_.substr(at_), "<!--")) {
        if (const std::size_t closer = find_closer("-->"); closer != npos) at_ = closer;
    }
    at_ = std::min(html_.find('>', at_), html_.size() - 1) + 1;
}

void Scanner::read_tag() {
    token_.type = html_[++at_] == '/' ? Token::end_tag : Token::start_tag;
    at_ += token_.type == Token::end_tag;
    token_.name = take_while(in_name);
    for (char& c : token_.name) c = to_lower(c);
    token_.attributes.clear();
    for (;;) {
        take_while([](char c) { return is_space(c) || c == '/'; });
        if (at_ == html_.size() || html_[at_] == '>') break;
        read_attribute();
    }
    follow_svg(html_[at_ - 1] == '/');
    at_ += at_ < html_.size();
    if (token_.type == Token::start_tag && !token_.closes_itself) read_unshown_content();
}

void Scanner::follow_svg(bool ends_with_slash) {
    const bool is_picture = token_.name == std::string_view("svg");
    token_.is_svg = is_picture || open_pictures_ > 0;
    token_.closes_itself = token_.is_svg && ends_with_slash;
    if (!is_picture) return;
    if (token_.type == Token::start_tag) open_pictures_ += !ends_with_slash;
    if (token_.type == Token::end_tag) open_pictures_ -= open_pictures_ > 0;
}

void Scanner::read_attribute() {
    const std::size_t start = at_++;
    take_while([](char c) { return in_name(c) && c != '='; });
    Attribute attribute{html_.substr(start, at_ - start), {}};
    take_while(is_space<char>);
    if (at_ < html_.size() && html_[at_] == '=') {
        ++at_;
        take_while(is_space<char>);
        const bool quoted = at_ < html_.size() && (html_[at_] == '"' || html_[at_] == '\'');
        if (const std::size_t end = quoted ? html_.find(html_[at_], at_ + 1) : npos; end != npos) {
            attribute.value = html_.substr(at_ + 1, end - at_ - 1);
            at_ = end + 1;
        } else {
            attribute.value = take_while([](char c) { return !is_space(c) && c != '>'; });
        }
    }
    if (token_.attributes.size() < most_attributes) token_.attributes.push_back(attribute);
}

void Scanner::read_unshown_content() {
    if (!std::count(std::begin(unshown_elements), std::end(unshown_elements), token_.name)) return;
    if (const std::size_t closer = find_closer("</" + token_.name); closer != npos) {
        token_.content = html_.substr(at_, closer - at_);
        at_ = closer;
    }
}

}  // namespace spamsvm::html
