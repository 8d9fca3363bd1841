// Selectors such as `div > p.note`, as a chain of tests on one element each.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "html/media.hpp"
#include "html/scanner.hpp"

namespace spamsvm::html {

// An element as selectors see it.
struct Subject {
    explicit Subject(const Token& tag);

    const Token& tag;
    std::vector<std::string> keys;  // in order: "*", its type, and each ".class" and "#id"
};

struct AttributeTest {
    std::string_view name;
    char comparison;  // 0 for mere presence, '=', or the character before that, as in `^=`
    std::string_view value;
};

// What one element has to be.
struct Compound {
    std::string_view source;
    bool is_child = false;               // of the previous one's element; else any descendant
    std::vector<std::string_view> keys;  // as those of a Subject
    std::vector<AttributeTest> attributes;

    bool matches(const Subject& subject) const;
};

struct Selector {
    std::vector<Compound> compounds;
    std::size_t specificity = 0;
    // Siblings and most pseudo-classes are not tested, and a selector with any perhaps applies.
    Applies applies = Applies::surely;
};

// Takes simplified CSS, which must outlive the result. Empty for what a browser might reject.
std::optional<Selector> parse_selector(std::string_view text);

}  // namespace spamsvm::html
