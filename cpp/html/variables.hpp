// Custom properties, such as `--size: 0`, and the var() that stands for them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "html/effort.hpp"
#include "html/open_elements.hpp"

namespace spamsvm::html {

class Variables {
public:
    Variables(const OpenElements& open, Effort& effort) : open_(open), effort_(effort) {}

    // Takes the blocks of declarations of an element that is about to open, the weakest first.
    void define(Element::Serial element, const std::vector<std::string_view>& blocks);

    // Reads a block of that element, with each var() replaced by its value.
    Declarations read(std::string_view block);

private:
    struct Definition {
        Element::Serial element;
        std::optional<std::string> value;  // empty if it refers to nothing, or to itself
    };

    void forget_closed(std::vector<Definition>& definitions) const;
    const std::string* value_of(std::string_view name);
    std::optional<std::string> substituted(std::string_view value, int depth);

    const OpenElements& open_;
    Effort& effort_;
    Element::Serial element_ = 0;
    std::map<std::string, std::vector<Definition>, std::less<>> definitions_;  // outermost first
};

}  // namespace spamsvm::html
