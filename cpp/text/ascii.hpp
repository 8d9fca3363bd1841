// Tests on ASCII that ignore the locale. They take bytes and code points alike.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace spamsvm::text {

template <class Char>
constexpr bool is_digit(Char c) {
    return c >= '0' && c <= '9';
}

template <class Char>
constexpr bool is_upper(Char c) {
    return c >= 'A' && c <= 'Z';
}

template <class Char>
constexpr bool is_alpha(Char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

template <class Char>
constexpr bool is_alnum(Char c) {
    return is_alpha(c) || is_digit(c);
}

template <class Char>
constexpr bool is_space(Char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

template <class Char>
constexpr Char to_lower(Char c) {
    return is_upper(c) ? static_cast<Char>(c | 0x20) : c;
}

constexpr std::array<bool, 0x80> ascii_set(std::string_view members) {
    std::array<bool, 0x80> set{};
    for (const char c : members) set[static_cast<std::size_t>(c)] = true;
    return set;
}

// The digit's value, or -1.
constexpr int hex_value(char c) {
    if (is_digit(c)) return c - '0';
    return to_lower(c) >= 'a' && to_lower(c) <= 'f' ? to_lower(c) - 'a' + 10 : -1;
}

inline std::string lowered(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) c = to_lower(c);
    return lower;
}

// In these three, `lower` is given in lower case and `text` may be in any.
inline bool equals(std::string_view text, std::string_view lower) {
    return std::equal(text.begin(), text.end(), lower.begin(), lower.end(),
                      [](char a, char b) { return to_lower(a) == b; });
}

inline bool starts_with(std::string_view text, std::string_view lower) {
    return text.size() >= lower.size() && equals({text.data(), lower.size()}, lower);
}

inline bool contains(std::string_view text, std::string_view lower) {
    return std::search(text.begin(), text.end(), lower.begin(), lower.end(),
                       [](char a, char b) { return to_lower(a) == b; }) != text.end();
}

template <std::size_t size>
bool is_among(std::string_view word, const std::string_view (&words)[size]) {
    return std::find(words, words + size, word) != words + size;
}

inline std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    return text;
}

// Calls `use` with each longest run of characters that `belongs` accepts.
template <class Char, class Belongs, class Use>
void for_each_run(std::basic_string_view<Char> text, const Belongs& belongs, const Use& use) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::size_t start = at;
        while (at < text.size() && belongs(text[at])) ++at;
        if (at > start) use(text.substr(start, at - start));
    }
}

template <class Char, class Use>
void for_each_piece(std::basic_string_view<Char> text, char separator, const Use& use) {
    for_each_run(text, [=](Char c) { return c != static_cast<Char>(separator); }, use);
}

}  // namespace spamsvm::text
