#include "features/lookalikes.hpp"

#include <algorithm>

#include "text/ascii.hpp"
#include "text/folding.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace spamsvm::features {
namespace {

using Text = std::string_view;

// Shorter labels are often alike by chance.
constexpr std::size_t shortest_label = 4, shortest_for_typo = 5, shortest_confusable = 6,
                      shortest_joined = 8, longest_label = 64;

bool is_ascii(Text text) {
    return std::none_of(text.begin(), text.end(), [](char c) { return c & 0x80; });
}

std::string with_latin_twins(Text utf8) {
    text::Disguises ignored;
    std::string latin;
    for (const char32_t c : text::fold(utf8, ignored)) {
        const char twin = c < 0x80 ? 0 : text::look_up(c).latin_twin;
        text::append_utf8(latin, twin ? static_cast<char32_t>(twin) : c);
    }
    return latin;
}

Text label_of(Text site) { return site.substr(0, site.find('.')); }

std::string without_hyphens(Text label) {
    std::string joined(label);
    joined.erase(std::remove(joined.begin(), joined.end(), '-'), joined.end());
    return joined;
}

char plain_letter(char c) { return c == '0' ? 'o' : c == '1' || c == 'i' ? 'l' : c; }

// A typo can break up a pair of letters that the skeleton has as one, so this keeps the pairs.
std::string with_plain_letters(std::string label) {
    std::transform(label.begin(), label.end(), label.begin(), plain_letter);
    return label;
}

std::uint32_t letter_set(Text label) {
    std::uint32_t set = 0;
    for (const char c : label) set |= 1u << (c & 31);
    return set;
}

// Whether one letter was added, dropped or replaced, or two neighbours were swapped.
bool is_one_edit(Text a, Text b) {
    while (!a.empty() && !b.empty() && a.front() == b.front())
        a.remove_prefix(1), b.remove_prefix(1);
    while (!a.empty() && !b.empty() && a.back() == b.back()) a.remove_suffix(1), b.remove_suffix(1);
    if (a.size() == 2 && b.size() == 2) return a[0] == b[1] && a[1] == b[0];
    return std::max(a.size(), b.size()) == 1;
}

}  // namespace

std::string skeleton(Text utf8) {
    std::string shape;
    for (char c : is_ascii(utf8) ? std::string(utf8) : with_latin_twins(utf8)) {
        c = plain_letter(text::to_lower(c));
        const char before = shape.empty() ? ' ' : shape.back();
        if (before == 'r' && c == 'n') {
            shape.back() = 'm';
        } else if (before == 'c' && c == 'l') {
            shape.back() = 'd';
        } else if (before == 'v' && c == 'v') {
            shape.back() = 'w';
        } else {
            shape += c;
        }
    }
    return shape;
}

SiteIndex::SiteIndex(Text lines) {
    by_skeleton_.reserve(static_cast<std::size_t>(std::count(lines.begin(), lines.end(), '\n')));
    const auto add_spelling = [&](const std::string& label) {
        if (label.size() < shortest_for_typo) return;
        letter_sets_.push_back(letter_set(label));
        spellings_.push_back({label, sites_.size()});
    };
    text::for_each_piece(lines, '\n', [&](Text site) {
        const std::string label = without_hyphens(label_of(site));
        std::string shape = skeleton(label);
        add_spelling(shape);
        if (shape.size() != label.size()) add_spelling(with_plain_letters(label));
        by_skeleton_.emplace(std::move(shape), sites_.size());
        sites_.emplace_back(site);
    });
}

std::optional<Lookalike> SiteIndex::find(Text host, Text site) const {
    const Text label = label_of(site).substr(0, 4 * longest_label);
    const std::string joined = without_hyphens(label), shape = skeleton(joined);
    if (const std::string* known = with_skeleton(shape)) {
        if (*known == site) return std::nullopt;
        const Text its_label = label_of(*known);
        const bool has_only_letters =
            std::all_of(joined.begin(), joined.end(), text::is_alpha<char>);
        if (its_label != label && !has_only_letters && without_hyphens(its_label) != joined) {
            return Lookalike{*known, Resemblance::confusable};
        }
        if (shape.size() >= shortest_label || joined.size() > without_hyphens(its_label).size()) {
            if (its_label == label) return Lookalike{*known, Resemblance::other_suffix};
            // "fiat" and "flat" have one skeleton too.
            const bool is_confusable =
                without_hyphens(its_label) != joined && shape.size() >= shortest_confusable;
            return Lookalike{*known, is_confusable ? Resemblance::confusable : Resemblance::typo};
        }
    }
    const std::string* known = one_typo_from(shape);
    if (!known && joined.size() != shape.size()) known = one_typo_from(with_plain_letters(joined));
    if (known) return Lookalike{*known, Resemblance::typo};
    known = contained_in(label);
    if (!known && host.size() > site.size()) {
        known = in_subdomain(host.substr(0, host.size() - site.size()));
    }
    if (known) return Lookalike{*known, Resemblance::contains};
    return std::nullopt;
}

const std::string* SiteIndex::with_skeleton(const std::string& label) const {
    const auto found = by_skeleton_.find(label);
    return found == by_skeleton_.end() ? nullptr : &sites_[found->second];
}

const std::string* SiteIndex::one_typo_from(const std::string& label) const {
    if (label.size() + 1 < shortest_for_typo) return nullptr;
    const std::uint32_t letters = letter_set(label);
    // One edit adds at most one letter to the set, and takes at most one away.
    const auto is_near = [&](std::size_t k) -> unsigned {
        const std::uint32_t added = letters & ~letter_sets_[k], lost = letter_sets_[k] & ~letters;
        return ((added & (added - 1)) | (lost & (lost - 1))) == 0;
    };
    constexpr std::size_t block = 32;  // tested at once, which vectorises
    for (std::size_t start = 0; start < spellings_.size(); start += block) {
        const std::size_t end = std::min(start + block, spellings_.size());
        unsigned any = 0;
        for (std::size_t k = start; k < end; ++k) any |= is_near(k);
        for (std::size_t k = start; any && k < end; ++k) {
            if (is_near(k) && is_one_edit(label, spellings_[k].label)) {
                return &sites_[spellings_[k].site];
            }
        }
    }
    return nullptr;
}

// As "bank" is in "my-bank-login". With no hyphen beside it, a label must be longer to count.
const std::string* SiteIndex::contained_in(Text label) const {
    const std::string shape = skeleton(label.substr(0, longest_label));
    const auto is_edge = [&](std::size_t at) {
        return at == 0 || at == shape.size() || shape[at] == '-' || shape[at - 1] == '-';
    };
    for (std::size_t start = 0; start < shape.size(); ++start) {
        for (std::size_t end = shape.size(); end >= start + shortest_label; --end) {
            const int edges = is_edge(start) + is_edge(end);
            if (edges == 0 || (edges == 1 && end - start < shortest_joined)) continue;
            const std::string part = without_hyphens(Text(shape).substr(start, end - start));
            if (part.size() < shortest_label) continue;
            if (const std::string* known = with_skeleton(part)) return known;
        }
    }
    return nullptr;
}

// As in "bank.example.evil.test". The label alone does not count, since honest services give each
// customer a subdomain.
const std::string* SiteIndex::in_subdomain(Text subdomain) const {
    const std::string* found = nullptr;
    text::for_each_piece(subdomain, '.', [&](Text label) {
        const std::string* known = with_skeleton(skeleton(without_hyphens(label)));
        const Text rest =
            subdomain.substr(static_cast<std::size_t>(label.data() - subdomain.data()));
        if (known && text::starts_with(skeleton(rest), skeleton(*known) + ".")) found = known;
    });
    return found;
}

}  // namespace spamsvm::features
