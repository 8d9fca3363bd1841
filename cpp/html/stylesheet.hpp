#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "html/scanner.hpp"
#include "html/style.hpp"

namespace spamsvm::html {

// The <style> elements of a document. A selector of one type, class or id is matched exactly.
// Any other is matched by its last piece, and may then reveal text but not hide it.
class Stylesheet {
public:
    explicit Stylesheet(std::string_view html);

    // The cascade: the tag's old-style attributes, then the rules, then its style attribute.
    Style style_of(const Token& tag) const;

private:
    struct Rule {
        Declarations declarations;
        int specificity = 0;
        std::size_t order = 0;
    };

    void read_rules(std::string_view css);
    void add_rule(std::string_view selector, Declarations declarations, bool certain);
    Declarations matching(const Token& tag) const;

    std::unordered_map<std::string, Rule> rules_;  // by "p", ".note", "p.note", "#top" or "*"
    std::size_t rules_read_ = 0;
};

}  // namespace spamsvm::html
