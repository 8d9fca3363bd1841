#include "html/open_elements.hpp"

#include <algorithm>
#include <unordered_map>

#include "text/ascii.hpp"

namespace spamsvm::html {
namespace {

using Role = Element::Role;

std::unordered_map<std::string_view, Role> known_roles() {
    std::unordered_map<std::string_view, Role> roles;
    const auto give = [&](Role role, std::string_view names) {
        text::for_each_piece(names, ' ', [&](std::string_view name) { roles[name] = role; });
    };
    give(Role::empty,
         "area base basefont bgsound br col embed frame head hr image img input "
         "keygen link meta param source track wbr");
    give(Role::block,
         "address article aside blockquote body caption center details dir div dl "
         "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup "
         "legend listing main menu nav ol pre section summary ul xmp");
    give(Role::paragraph, "p");
    give(Role::item, "dd dt li option");
    give(Role::table, "table");
    give(Role::row_group, "tbody tfoot thead");
    give(Role::row, "tr");
    give(Role::cell, "td th");
    return roles;
}

bool is_table_or_inside(const Element& element) { return element.role >= Role::table; }
bool is_table(const Element& element) { return element.role == Role::table; }
bool holds_no_content(Role role) { return role >= Role::table && role != Role::cell; }

}  // namespace

Element Element::named(std::string_view name) {
    static const auto roles = known_roles();
    const auto known = roles.find(name);
    const bool is_heading = name.size() == 2 && name[0] == 'h' && text::is_digit(name[1]);
    Element element;
    element.name = std::hash<std::string_view>{}(is_heading ? "h1" : name);  // any closes any
    element.role = known == roles.end() ? phrase : known->second;
    element.breaks_line = element.role >= block || name == "br" || name == "hr";
    element.is_link = name == "a";
    return element;
}

// The place of the innermost wanted element inside the innermost barrier, or 0.
template <class Wanted, class Barrier>
std::size_t OpenElements::innermost(const Wanted& wanted, const Barrier& barrier) const {
    for (std::size_t at = stack_.size() - 1; at > 0; --at) {
        if (wanted(stack_[at])) return at;
        if (barrier(stack_[at])) break;
    }
    return 0;
}

bool OpenElements::make_way_for(const Element& element) {
    const auto close_innermost = [&](const auto& wanted, const auto& barrier) {
        if (const std::size_t at = innermost(wanted, barrier)) stack_.resize(at);
    };
    if (element.role > Role::table) {
        const auto can_hold = [&](const Element& e) {
            return is_table_or_inside(e) && e.role < element.role;
        };
        const std::size_t holder = innermost(can_hold, is_table);
        if (holder) stack_.resize(holder + 1);
        return holder != 0;
    }
    if (element.role >= Role::block) {
        close_innermost([](const Element& e) { return e.role == Role::paragraph; },
                        [](const Element& e) { return e.role >= Role::block; });
    }
    if (element.role == Role::item) {
        close_innermost([](const Element& e) { return e.role == Role::item; },
                        [](const Element& e) { return e.role >= Role::block; });
    }
    if (element.is_link) {
        close_innermost([](const Element& e) { return e.is_link; }, is_table_or_inside);
    }
    return true;
}

void OpenElements::open(const Element& element) {
    if (element.role == Role::empty) return;
    if (stack_.size() == deepest) {
        // Each element knows its whole appearance, so the outer ones can be forgotten.
        stack_.erase(stack_.begin() + 1, stack_.begin() + deepest / 2);
        overflowed_ = true;
    }
    stack_.push_back(element);
}

bool OpenElements::close(const Element& element) {
    const auto same = [&](const Element& e) { return e.name == element.name; };
    const auto barrier = [&](const Element& e) {
        return is_table_or_inside(element) ? is_table(e) : is_table_or_inside(e);
    };
    std::size_t at = innermost(same, barrier);
    if (at == 0 && overflowed_) at = 1;  // it may close a forgotten element
    if (at == 0) return element.role == Role::paragraph;
    const bool breaks_line =
        std::any_of(stack_.begin() + static_cast<std::ptrdiff_t>(at), stack_.end(),
                    [](const Element& e) { return e.breaks_line && !e.appearance.removed; });
    stack_.resize(at);
    return breaks_line;
}

bool OpenElements::holds(Element::Serial serial) const {
    const auto is_earlier = [&](const Element& e) { return e.serial < serial; };
    const auto found = std::partition_point(stack_.begin(), stack_.end(), is_earlier);
    return found != stack_.end() && found->serial == serial;
}

const Element& OpenElements::parent_of(Role role) const {
    std::size_t at = stack_.size() - 1;
    while (role <= Role::table && holds_no_content(stack_[at].role)) --at;
    return stack_[at];
}

}  // namespace spamsvm::html
