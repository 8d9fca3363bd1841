// Outlook's copy of the header of the message that a reply answers.
#pragma once

#include <string_view>

namespace spamsvm::text {

// Whether `text` begins with one. Its labels come in every language, so it is known by its shape:
// labelled lines, with a time in one of them, and a sender's address or the reply's own subject.
bool starts_with_copied_header(std::string_view text, std::string_view subject);

}  // namespace spamsvm::text
