#pragma once

#include <string>
#include <string_view>

namespace spamsvm::text {

// Skips stray bytes, supplies missing padding, and reads on after padding in the middle.
std::string from_base64(std::string_view encoded);

}  // namespace spamsvm::text
