#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "html/style.hpp"

namespace spamsvm::html {

struct Element {
    enum Role : std::uint8_t { phrase, empty, block, paragraph, item, table, row_group, row, cell };

    using Serial = std::size_t;  // counts the elements of a document in order, from 1

    Serial serial = 0;
    std::size_t name = 0;  // a hash, so that a search of the stack is quick
    Role role = phrase;
    bool breaks_line = false;
    bool is_link = false;
    bool is_quoted = false;  // it is, or lies in, an earlier message that this one quotes
    Appearance appearance;

    static Element named(std::string_view lower_name);
};

// The elements around the present place in a document, with the end tags that HTML implies.
class OpenElements {
public:
    static constexpr std::size_t deepest = 256;

    OpenElements() : stack_(1) {}

    // Closes what the start of `element` implies. False if a browser would ignore the tag here.
    bool make_way_for(const Element& element);
    void open(const Element& element);
    // Returns whether one of the elements that this closes breaks the line.
    bool close(const Element& element);

    // The element that takes in new content. What strays between cells is moved out of its table.
    const Element& parent_of(Element::Role role) const;
    bool holds(Element::Serial serial) const;

private:
    template <class Wanted, class Barrier>
    std::size_t innermost(const Wanted& wanted, const Barrier& barrier) const;

    std::vector<Element> stack_;  // the document itself comes first
    bool overflowed_ = false;
};

}  // namespace spamsvm::html
