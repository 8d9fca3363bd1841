// Undoes what mailboxes and editors do to the lines of a message.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spamsvm::mail {

// Both return nothing if there is nothing to change.

// Up to two CR before an LF are dropped, since line ends can have been converted twice. Any other
// CR is a line end from a Mac.
std::optional<std::string> with_lf_line_ends(std::string_view text);

// Takes all the `>` from the first `most` lines that begin with `>From `, `>>From ` and so on.
std::optional<std::string> with_from_unquoted(std::string_view text, std::size_t most);

}  // namespace spamsvm::mail
