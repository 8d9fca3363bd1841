#include "html/entities.hpp"

#include <algorithm>

#include "text/ascii.hpp"
#include "text/utf8.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

constexpr std::size_t longest_name = 32;
constexpr std::size_t longest_name_without_semicolon = 6;

struct Entity {
    char name[longest_name + 1];
    char32_t chars[3];
};

#include "html/entity_tables.inc"

bool append_entity(std::string& text, std::string_view name) {
    const auto before = [](const Entity& entity, std::string_view key) {
        return entity.name < key;
    };
    const Entity* found = std::lower_bound(std::begin(entities), std::end(entities), name, before);
    if (found == std::end(entities) || found->name != name) return false;
    text += to_utf8(found->chars);
    return true;
}

// These two take what follows the "&", and return how much of it was a reference.
std::size_t append_named(std::string& text, std::string_view rest) {
    std::size_t size = 0;
    while (size < rest.size() && size < longest_name && is_alnum(rest[size])) ++size;
    if (size < rest.size() && append_entity(text, rest.substr(0, size + 1))) return size + 1;
    for (size = std::min(size, longest_name_without_semicolon); size > 1; --size) {
        if (append_entity(text, rest.substr(0, size))) return size;
    }
    return 0;
}

std::size_t append_numbered(std::string& text, std::string_view rest) {
    const int base = starts_with(rest, "#x") ? 16 : 10;
    const std::size_t first = base == 16 ? 2 : 1;
    std::size_t at = first;
    int code = 0;
    for (; at < rest.size() && hex_value(rest[at]) >= 0 && hex_value(rest[at]) < base; ++at) {
        code = std::min<int>(code * base + hex_value(rest[at]), last_code_point + 1);
    }
    if (at == first) return 0;
    auto c = static_cast<char32_t>(code);
    if (c >= 0x80 && c < 0xA0) c = windows_controls[c - 0x80];
    append_utf8(text, c == 0 || c > last_code_point || is_surrogate(c) ? U'\uFFFD' : c);
    return at + (rest.substr(at, 1) == ";");
}

}  // namespace

void append_unescaped(std::string& text, std::string_view source) {
    for (std::size_t at; (at = source.find('&')) != source.npos;) {
        text += source.substr(0, at);
        source.remove_prefix(at + 1);
        const bool numbered = starts_with(source, "#");
        const std::size_t used = (numbered ? append_numbered : append_named)(text, source);
        if (used == 0) text += '&';
        source.remove_prefix(used);
    }
    text += source;
}

}  // namespace spamsvm::html
