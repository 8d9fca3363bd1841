#include "features/addresses.hpp"

#include <algorithm>

#include "text/ascii.hpp"

namespace spamsvm::features {
namespace {

using View = std::string_view;

bool in_host(char c) { return text::is_alnum(c) || c == '.' || c == '-' || (c & 0x80); }

// Sets `is_closed` to whether every comment and quoted string is.
std::string cleaned(View value, bool& is_closed) {
    std::string clean(value.size(), ' ');
    std::size_t size = 0;
    std::size_t depth = 0;
    bool in_quotes = false;
    for (std::size_t at = 0; at < value.size(); ++at) {
        const char c = text::to_lower(value[at]);
        if (c == '\\' && (in_quotes || depth > 0)) {
            ++at;
        } else if (c == '"' && depth == 0) {
            in_quotes = !in_quotes;
        } else if (in_quotes) {
            clean[size++] = in_host(c) ? c : '_';
        } else if (c == '(') {
            if (depth++ == 0) clean[size++] = ' ';
        } else if (depth > 0) {
            depth -= c == ')';
        } else {
            clean[size++] = c;
        }
    }
    clean.resize(size);
    is_closed = depth == 0 && !in_quotes;
    return clean;
}

}  // namespace

std::string without_comments(View value) {
    bool is_closed;
    return cleaned(value, is_closed);
}

std::vector<std::string> address_hosts(View value) {
    bool is_closed;
    std::string clean = cleaned(value, is_closed);
    // Mail programs still find the address after a stray quote or bracket.
    if (!is_closed && clean.find('@') == clean.npos) clean = text::lowered(value);
    std::vector<std::string> hosts;
    text::for_each_piece(View(clean), ',', [&](View mailbox) {
        if (const std::size_t bracket = mailbox.rfind('<'); bracket != mailbox.npos) {
            mailbox = mailbox.substr(bracket, mailbox.find('>', bracket) - bracket);
        }
        const std::size_t at = mailbox.rfind('@');
        if (at != mailbox.npos) hosts.emplace_back(host_at(text::trimmed(mailbox.substr(at + 1))));
    });
    return hosts;
}

View host_at(View text) {
    const auto end = std::find_if_not(text.begin(), text.end(), in_host);
    text = text.substr(0, static_cast<std::size_t>(end - text.begin()));
    return text.substr(0, text.find_last_not_of(".-") + 1);
}

}  // namespace spamsvm::features
