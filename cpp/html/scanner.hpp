// Splits HTML into text and tags as a browser does, in linear time, with no tree.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spamsvm::html {

struct Attribute {
    std::string_view name;   // in any case
    std::string_view value;  // still escaped
};

struct Token {
    enum Type { text, start_tag, end_tag, comment } type = text;
    std::string name;  // of a tag, in lower case
    std::vector<Attribute> attributes;
    // Text, still escaped; for a start tag such as <style>, the content that is not shown.
    std::string_view content;
    bool is_svg = false;         // a tag of an SVG picture, which follows XML's rules
    bool closes_itself = false;  // as <g/> does there

    std::optional<std::string_view> attribute(std::string_view lower_name) const;
};

class Scanner {
public:
    explicit Scanner(std::string_view html) : html_(html) {}

    // The next token, valid until the next call, or nullptr at the end.
    const Token* next();
    std::size_t position() const { return at_; }

private:
    bool markup_starts_at(std::size_t at) const;
    void read_text();
    void read_character_data();
    void read_comment();
    void read_tag();
    void follow_svg(bool ends_with_slash);
    void read_attribute();
    void read_unshown_content();
    std::size_t find_closer(std::string_view lower);

    template <class Belongs>
    std::string_view take_while(const Belongs& belongs);

    std::string_view html_;
    std::size_t at_ = 0;
    Token token_;
    std::size_t open_pictures_ = 0;
    std::vector<std::string> absent_closers_;
};

}  // namespace spamsvm::html
