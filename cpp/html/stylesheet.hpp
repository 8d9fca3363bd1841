// The <style> elements of a document, and the cascade that gives each element its style.
#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "html/matcher.hpp"
#include "html/style.hpp"
#include "html/variables.hpp"

namespace spamsvm::html {

class Stylesheet {
public:
    // Once `effort` is spent, only an element's own attributes count.
    Stylesheet(std::string_view html, const OpenElements& open, Effort& effort);

    // The cascade: the tag's old-style attributes, then the rules, then its style attribute.
    // Takes each element in document order, just before it is opened.
    Style style_of(const Token& tag, const Element& element);

private:
    struct Block {
        Declarations declarations;
        std::string_view text;  // only if it has variables, and must be read for each element
    };

    struct Rule {
        std::size_t specificity;
        std::size_t block;  // which also gives the order in the document
        bool is_sure;
    };

    void read_rules(std::string_view css, Applies applies, int depth);
    void add_rules(std::string_view selectors, std::string_view block, Applies applies);
    std::vector<Rule> matching(const Token& tag, const Element& element);
    Declarations declared_for(const Token& tag, const Element& element, std::string_view own);

    const OpenElements& open_;
    Effort& effort_;
    std::list<std::string> sources_;  // the rest holds views into these
    std::vector<Block> blocks_;
    std::vector<std::vector<Rule>> rules_;  // by the matcher's number for their selector
    Matcher matcher_;
    Variables variables_;
};

}  // namespace spamsvm::html
