#pragma once

#include <string>
#include <string_view>

namespace spamsvm::html {

// Appends `source` to `text`, with character references such as &amp; and &#97; resolved.
void append_unescaped(std::string& text, std::string_view source);

}  // namespace spamsvm::html
