// UTF-8 that loses no byte: one that fits no sequence becomes U+DC80 to U+DCFF, as in Python's
// "surrogateescape", so that text in an unknown charset can still be learned.
#pragma once

#include <string>
#include <string_view>

namespace spamsvm::text {

constexpr bool is_stray_byte(char32_t c) { return c >= 0xDC80 && c <= 0xDCFF; }
constexpr bool is_surrogate(char32_t c) { return c >= 0xD800 && c <= 0xDFFF; }
constexpr char32_t last_code_point = 0x10FFFF;

// Reads the character at `at`, and moves `at` past it.
inline char32_t next_char(std::string_view text, std::size_t& at) {
    const char32_t lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) return lead;
    const char32_t stray = 0xDC00 + lead;
    const std::size_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC2 || lead > 0xF4 || more > text.size() - at) return stray;
    char32_t c = lead & (0x3Fu >> more);
    for (const char next : text.substr(at, more)) {
        if ((next & 0xC0) != 0x80) return stray;
        c = c << 6 | (next & 0x3F);
    }
    constexpr char32_t least[] = {0, 0x80, 0x800, 0x10000};
    if (c < least[more] || c > last_code_point || is_surrogate(c)) return stray;
    at += more;
    return c;
}

inline void append_utf8(std::string& text, char32_t c) {
    if (c < 0x80 || is_stray_byte(c)) return text.push_back(static_cast<char>(c));
    int more = c >= 0x10000 ? 3 : c >= 0x800 ? 2 : 1;
    text.push_back(static_cast<char>(0xFF80u >> more | c >> 6 * more));
    while (more-- > 0) text.push_back(static_cast<char>(0x80 | (c >> 6 * more & 0x3F)));
}

inline std::string to_utf8(std::u32string_view chars) {
    std::string text;
    for (const char32_t c : chars) append_utf8(text, c);
    return text;
}

}  // namespace spamsvm::text
