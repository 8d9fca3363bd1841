#include "mail/lines.hpp"

#include <algorithm>

#include "text/search.hpp"

namespace spamsvm::mail {

std::optional<std::string> with_lf_line_ends(std::string_view text) {
    std::size_t found = text.find('\r'), position = 0;
    if (found == text.npos) return std::nullopt;
    std::string lines;
    lines.reserve(text.size());
    for (; found != text.npos; found = text.find('\r', position)) {
        lines.append(text.substr(position, found - position));
        for (position = found; position < text.size() && text[position] == '\r';) ++position;
        const bool is_before_lf = position < text.size() && text[position] == '\n';
        const std::size_t count = position - found, dropped = is_before_lf ? 2 : 0;
        if (count > dropped) lines.append(count - dropped, '\n');
    }
    lines.append(text.substr(position));
    return lines;
}

std::optional<std::string> with_from_unquoted(std::string_view text, std::size_t most) {
    std::string lines;
    std::size_t position = 0;
    for (std::size_t at = 0; most > 0 && (at = text::find(text, ">From ", at)) != text.npos; ++at) {
        const std::size_t before = text.find_last_not_of('>', at);
        if (before == text.npos || text[before] != '\n') continue;
        lines.append(text.substr(position, before + 1 - position));
        position = at + 1;
        --most;
    }
    if (position == 0) return std::nullopt;
    lines.append(text.substr(position));
    return lines;
}

}  // namespace spamsvm::mail
