// Finds the selectors that match each element, in one pass over a document.
#pragma once

#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "html/effort.hpp"
#include "html/open_elements.hpp"
#include "html/selector.hpp"

namespace spamsvm::html {

// Selectors that begin alike share the steps of a tree. Each step remembers the open elements that
// reached it, so an element is tested once against a step, and its ancestors never again.
// The tables are ordered ones, since a sender can choose names that share a hash.
class Matcher {
public:
    // Returns the number by which `matches` reports this selector, and any that is the same.
    std::size_t add(Selector selector);
    std::size_t size() const { return steps_.size(); }

    // Takes each element in document order, just before it is opened.
    std::vector<std::size_t> matches(const Token& tag, const Element& element,
                                     const OpenElements& open, Effort& effort);

private:
    static constexpr std::size_t none = static_cast<std::size_t>(-1);

    struct Step {
        std::size_t previous;
        Compound compound;
        std::vector<Element::Serial> reached_by;  // outermost first; the last may be closed by now
    };

    static void forget_closed(Step& step, const OpenElements& open);
    bool can_follow(const Step& step, const Element& parent, const OpenElements& open);

    std::vector<Step> steps_;
    std::map<std::tuple<std::size_t, bool, std::string_view>, std::size_t> known_steps_;
    std::map<std::string_view, std::vector<std::size_t>> steps_by_key_;
};

}  // namespace spamsvm::html
