#include "html/matcher.hpp"

namespace spamsvm::html {
namespace {

constexpr std::size_t cost_of_a_step = 8;

std::size_t size_of_attributes(const Token& tag) {
    std::size_t size = 0;
    for (const Attribute& attribute : tag.attributes) size += 1 + attribute.value.size();
    return size;
}

}  // namespace

std::size_t Matcher::add(Selector selector) {
    std::size_t previous = none;
    for (Compound& compound : selector.compounds) {
        const auto [known, is_new] =
            known_steps_.try_emplace({previous, compound.is_child, compound.source}, steps_.size());
        if (is_new) {
            steps_by_key_[compound.keys.empty() ? "*" : compound.keys.back()].push_back(size());
            steps_.push_back({previous, std::move(compound), {}});
        }
        previous = known->second;
    }
    return previous;
}

std::vector<std::size_t> Matcher::matches(const Token& tag, const Element& element,
                                          const OpenElements& open, Effort& effort) {
    const Subject subject(tag);
    const Element& parent = open.parent_of(element.role);
    const std::size_t attribute_bytes = size_of_attributes(tag);
    std::vector<std::size_t> reached;
    for (const std::string& key : subject.keys) {
        effort.spend(cost_of_a_step);
        const auto candidates = steps_by_key_.find(key);
        if (candidates == steps_by_key_.end()) continue;
        for (const std::size_t number : candidates->second) {
            const Compound& compound = steps_[number].compound;
            if (!effort.spend(cost_of_a_step)) return {};
            if (!can_follow(steps_[number], parent, open)) continue;
            const std::size_t scanned = compound.attributes.empty() ? 1 : 1 + attribute_bytes;
            if (!effort.spend(compound.source.size() * scanned)) return {};
            if (compound.matches(subject)) reached.push_back(number);
        }
    }
    for (const std::size_t number : reached) {
        forget_closed(steps_[number], open);
        steps_[number].reached_by.push_back(element.serial);
    }
    return reached;
}

void Matcher::forget_closed(Step& step, const OpenElements& open) {
    auto& elements = step.reached_by;
    while (!elements.empty() && !open.holds(elements.back())) elements.pop_back();
}

bool Matcher::can_follow(const Step& step, const Element& parent, const OpenElements& open) {
    if (step.previous == none) return true;
    Step& previous = steps_[step.previous];
    forget_closed(previous, open);
    if (previous.reached_by.empty()) return false;
    return step.compound.is_child ? previous.reached_by.back() == parent.serial
                                  : previous.reached_by.front() <= parent.serial;
}

}  // namespace spamsvm::html
