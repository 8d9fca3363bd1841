#include "html/css_syntax.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

// Reads the escape after the backslash at `at`, and leaves `at` on its last character.
char unescape(std::string_view css, std::size_t& at) {
    if (hex_value(css[at + 1]) < 0) return css[++at];
    int code = 0;
    for (int digits = 0; digits < 6 && at + 1 < css.size() && hex_value(css[at + 1]) >= 0;
         ++digits) {
        code = code * 16 + hex_value(css[++at]);
    }
    at += at + 1 < css.size() && is_space(css[at + 1]);
    return code < 0x80 && (is_alnum(code) || code == '-') ? static_cast<char>(code) : '_';
}

// Finds the end of the string that opens at `at`. A line break ends one that is never closed.
std::size_t string_end(std::string_view css, std::size_t at) {
    const char quote = css[at++];
    while (at < css.size() && css[at] != quote && css[at] != '\n') ++at;
    return at;
}

}  // namespace

std::string simplified_css(std::string_view css) {
    std::string simple(css.size(), ' ');
    std::size_t size = 0;
    bool in_custom_name = false;
    for (std::size_t at = 0; at < css.size(); ++at) {
        const bool has_next = at + 1 < css.size();
        if (css[at] == '/' && has_next && css[at + 1] == '*') {
            at = std::min(css.find("*/", at + 2), css.size()) + 1;
            ++size;
            continue;
        }
        const char c = css[at] == '\\' && has_next ? unescape(css, at) : css[at];
        if (in_custom_name) {
            in_custom_name = in_css_name(c);
        } else if (c == '-' && size > 0 && simple[size - 1] == '-') {
            const char before = size > 1 ? simple[size - 2] : ' ';
            in_custom_name = is_space(before) || before == '{' || before == ';' || before == '(';
        }
        simple[size++] = in_custom_name ? c : to_lower(c);
    }
    simple.resize(size);
    return simple;
}

std::size_t find_outside_brackets(std::string_view css, std::string_view marks) {
    static constexpr auto punctuation = ascii_set("\"'()[]{};,");
    std::size_t depth = 0;
    for (std::size_t at = 0; at < css.size(); ++at) {
        const char c = css[at];
        if ((c & 0x80) || !punctuation[static_cast<std::size_t>(c)]) continue;
        if (depth == 0 && marks.find(c) != marks.npos) return at;
        if (c == '"' || c == '\'') at = string_end(css, at);
        if (c == '(' || c == '[' || c == '{') ++depth;
        if ((c == ')' || c == ']' || c == '}') && depth > 0) --depth;
    }
    return css.size();
}

}  // namespace spamsvm::html
