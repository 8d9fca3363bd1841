// Media queries, answered for the screens that mail is read on.
#pragma once

#include <string_view>

namespace spamsvm::html {

// How sure it is that a rule applies. One that only might can show text, but never hides any.
enum class Applies { never, perhaps, surely };

// A query surely applies if it holds in a desktop window, and perhaps if it holds only on a phone,
// on a wide screen or in dark mode. Takes a list of queries in lower case.
Applies media_applies(std::string_view queries);

}  // namespace spamsvm::html
