#include "html/variables.hpp"

#include "html/css_syntax.hpp"

namespace spamsvm::html {
namespace {

using View = std::string_view;

constexpr View call = "var(";
constexpr int longest_chain = 16;
constexpr std::size_t longest_value = 2000;
constexpr std::size_t cost_of_a_definition = 200, cost_of_a_use = 20;

}  // namespace

void Variables::define(Element::Serial element, const std::vector<View>& blocks) {
    element_ = element;
    std::map<View, Declaration> winners;
    for (const View block : blocks) {
        if (!effort_.spend(2 * block.size())) return;
        for_each_declaration(block, [&](const Declaration& declared) {
            if (!text::starts_with(declared.name, "--")) return;
            if (!effort_.spend(cost_of_a_definition)) return;
            Declaration& winner = winners.try_emplace(declared.name, declared).first->second;
            if (declared.is_important || !winner.is_important) winner = declared;
        });
    }
    // They can refer to one another in any order, so all are entered before any is resolved.
    std::vector<Definition*> entered;
    for (const auto& [name, declared] : winners) {
        if (declared.value == "inherit" || declared.value == "unset") continue;
        std::vector<Definition>& definitions = definitions_[std::string(name)];
        forget_closed(definitions);
        definitions.push_back({element, std::nullopt});
        if (declared.value == "initial") continue;
        definitions.back().value = declared.value;
        entered.push_back(&definitions.back());
    }
    for (Definition* definition : entered) definition->value = substituted(*definition->value, 0);
}

Declarations Variables::read(View block) {
    Declarations declarations;
    for_each_declaration(block, [&](Declaration declared) {
        std::string value;
        if (declared.value.find(call) != View::npos) {
            value = substituted(declared.value, 0).value_or("unset");
            declared.value = text::trimmed(value);
        }
        declarations.add(declared);
    });
    return declarations;
}

void Variables::forget_closed(std::vector<Definition>& definitions) const {
    const auto is_live = [&](Element::Serial each) {
        return each == element_ || open_.holds(each);
    };
    while (!definitions.empty() && !is_live(definitions.back().element)) definitions.pop_back();
}

const std::string* Variables::value_of(View name) {
    const auto found = definitions_.find(name);
    if (found == definitions_.end()) return nullptr;
    forget_closed(found->second);
    return found->second.empty() || !found->second.back().value ? nullptr
                                                                : &*found->second.back().value;
}

std::optional<std::string> Variables::substituted(View value, int depth) {
    if (depth > longest_chain || !effort_.spend(cost_of_a_use + value.size())) return std::nullopt;
    std::string result;
    for (std::size_t at; (at = value.find(call)) != value.npos;) {
        result += value.substr(0, at);
        value.remove_prefix(at + call.size());
        const View arguments = value.substr(0, find_outside_brackets(value, ")"));
        value.remove_prefix(std::min(arguments.size() + 1, value.size()));
        const std::size_t comma = arguments.find(',');
        std::optional<std::string> replacement;
        if (const std::string* defined = value_of(text::trimmed(arguments.substr(0, comma)))) {
            replacement = substituted(*defined, depth + 1);
        }
        if (!replacement && comma != arguments.npos) {
            replacement = substituted(text::trimmed(arguments.substr(comma + 1)), depth + 1);
        }
        if (!replacement || result.size() > longest_value) return std::nullopt;
        result.append(*replacement).push_back(' ');  // `var(--n)px` does not make one token
    }
    return result.append(value);
}

}  // namespace spamsvm::html
