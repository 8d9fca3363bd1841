#include "features/url.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "features/tokens.hpp"
#include "text/folding.hpp"
#include "text/utf8.hpp"

namespace spamsvm::features {
namespace {

using namespace text;

constexpr std::size_t longest_scheme = 10;
constexpr std::size_t longest_path = 100;
constexpr std::uint64_t address_count = std::uint64_t{1} << 32;
constexpr char32_t ideographic_full_stop = 0x3002;

std::optional<std::uint64_t> number_in(std::string_view digits) {
    const int base = starts_with(digits, "0x") ? 16 : starts_with(digits, "0") ? 8 : 10;
    if (digits.empty()) return std::nullopt;
    std::uint64_t number = 0;
    for (const char c : digits.substr(base == 16 ? 2 : 0)) {
        const int digit = hex_value(c);
        if (digit < 0 || digit >= base || number >= address_count) return std::nullopt;
        number = number * static_cast<unsigned>(base) + static_cast<unsigned>(digit);
    }
    return number;
}

// Each number but the last is one byte, and the last fills the rest.
std::optional<std::string> from_ipv4(std::string_view host) {
    std::uint64_t address = 0;
    for (std::uint64_t room = address_count; room > 1; room >>= 8) {
        const std::size_t dot = host.find('.');
        const std::optional<std::uint64_t> number = number_in(host.substr(0, dot));
        if (!number || *number >= (dot == host.npos ? room : 256)) break;
        if (dot == host.npos) {
            const in_addr bytes{htonl(static_cast<std::uint32_t>(address + *number))};
            char dotted[INET_ADDRSTRLEN];
            return inet_ntop(AF_INET, &bytes, dotted, sizeof dotted);
        }
        address += *number * (room >> 8);
        host.remove_prefix(dot + 1);
    }
    return std::nullopt;
}

std::optional<std::string> from_ipv6(std::string_view host) {
    in6_addr bytes;
    if (inet_pton(AF_INET6, std::string(host).c_str(), &bytes) != 1) return std::nullopt;
    char shortest[INET6_ADDRSTRLEN];
    return IN6_IS_ADDR_V4MAPPED(&bytes)
               ? inet_ntop(AF_INET, bytes.s6_addr + 12, shortest, sizeof shortest)
               : inet_ntop(AF_INET6, &bytes, shortest, sizeof shortest);
}

}  // namespace

Url::Url(std::u32string_view url) {
    const auto find = [](std::u32string_view text, auto wanted) {
        return static_cast<std::size_t>(std::find_if(text.begin(), text.end(), wanted) -
                                        text.begin());
    };
    const auto is_slash = [](char32_t c) { return c == '/' || c == '\\'; };
    const std::u32string_view start = url.substr(0, longest_scheme + 1);
    const std::size_t colon = find(start, [](char32_t c) { return c == ':' || c == '.'; });
    if (colon < start.size() && url[colon] == ':') {
        scheme = url.substr(0, colon);
        url.remove_prefix(colon + 1);
    }
    const std::size_t slashes = find(url, [&](char32_t c) { return !is_slash(c); });
    url.remove_prefix(slashes);
    host_ = url.substr(
        0, find(url, [&](char32_t c) { return is_slash(c) || c == '?' || c == '#' || c == ' '; }));
    path = url.substr(host_.size(), longest_path);
    has_user = host_.find('@') != host_.npos && scheme != U"mailto";
    host_.remove_prefix(host_.rfind('@') + 1);
    const std::size_t port = host_.find(':', host_.substr(0, 1) == U"[" ? host_.find(']') : 0);
    has_port = port != host_.npos;
    host_ = host_.substr(0, port);
    while (!host_.empty() && !in_word(host_.back())) host_.remove_suffix(1);
    is_numeric = is_ipv4_address(host_);
    if (slashes >= 2 || scheme == U"http" || scheme == U"https") respell_host();
}

void Url::respell_host() {
    const auto is_odd = [](char32_t c) { return c == '%' || c == ideographic_full_stop; };
    if (std::any_of(host_.begin(), host_.end(), is_odd)) {
        Disguises ignored;
        respelled_ = fold(without_escapes(to_utf8(host_)), ignored);
        std::replace(respelled_.begin(), respelled_.end(), ideographic_full_stop, U'.');
        respelled_.erase(respelled_.find_last_not_of('.') + 1);
    }
    if (host().empty() || !(is_digit(host()[0]) || host()[0] == '[')) return;
    if (const std::optional<std::string> address = numeric_host(to_utf8(host()))) {
        respelled_.assign(address->begin(), address->end());
        is_numeric = true;
    }
}

std::string website_of(std::string_view link) {
    std::u32string letters;
    for (std::size_t at = 0; at < link.size();) letters += to_lower(next_char(link, at));
    const Url url(letters);
    const std::string host = without_escapes(to_utf8(url.written_host()));
    const auto is_slash = [&](std::size_t at) { return link.find_first_of("/\\", at) == at; };
    const bool is_path = starts_with(link, ".") || (is_slash(0) && !is_slash(1));
    // Mail programs put http:// before a bare name such as www.example.org.
    const bool is_bare = url.scheme.empty() && !is_path && host.find('.') != host.npos;
    if (!(is_bare || url.scheme == U"http" || url.scheme == U"https" || url.scheme == U"ftp")) {
        return {};
    }
    return numeric_host(host).value_or(host);
}

std::optional<std::string> numeric_host(std::string_view host) {
    return starts_with(host, "[") ? from_ipv6(host.substr(1, host.find(']') - 1)) : from_ipv4(host);
}

std::string without_escapes(std::string_view text, char mark) {
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool is_escape = text[at] == mark && at + 2 < text.size() &&
                               hex_value(text[at + 1]) >= 0 && hex_value(text[at + 2]) >= 0;
        plain += is_escape
                     ? static_cast<char>(16 * hex_value(text[at + 1]) + hex_value(text[at + 2]))
                     : text[at];
        at += is_escape ? 2 : 0;
    }
    return plain;
}

}  // namespace spamsvm::features
