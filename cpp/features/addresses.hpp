// The syntax of structured header fields (RFC 5322): comments, quoted strings and addresses.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spamsvm::features {

// Returns the value in lower case, with a space for each comment. A quoted string loses its quotes
// and its punctuation, so nothing that a sender wrote in either can pass for syntax. One that is
// never closed runs to the end.
std::string without_comments(std::string_view value);

// Returns the host of each address in a field such as To, in lower case.
std::vector<std::string> address_hosts(std::string_view value);

// Returns the host name that `text` begins with, without any dot or hyphen at its end.
std::string_view host_at(std::string_view text);

}  // namespace spamsvm::features
