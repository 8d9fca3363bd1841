#include "features/terms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "features/tokens.hpp"
#include "text/folding.hpp"

namespace spamsvm::features {
namespace {

// Each part has the ids of one view. Stored sorters depend on these: tests pin their values.
constexpr std::size_t parts = 4;
constexpr Family text_words(View{0}, "");
constexpr Family subject_words(View{1}, "subject");
constexpr Family sender(View{2}, "from");
constexpr Family recipient(View{3}, "to");
constexpr std::array<double, parts> part_lengths{1, 0.5, 0.4, 0.4};

constexpr std::size_t most_terms = 20'000;

class Collector {
public:
    explicit Collector(Names* names) : names_(names) {}

    void add(const Family& family, std::u32string_view term) {
        if (ids_.size() == most_terms) return;
        ids_.push_back(family.id(hash(term, family.seed)));
        if (!names_) return;
        const std::string prefix = family.name.empty() ? "" : std::string(family.name) + ": ";
        names_->emplace(ids_.back(), prefix + text::to_utf8(term));
    }

    std::vector<Id> sorted() && {
        std::sort(ids_.begin(), ids_.end());
        return std::move(ids_);
    }

private:
    Names* names_;
    std::vector<Id> ids_;
};

std::u32string folded(std::string_view utf8) {
    text::Disguises ignored;
    return text::fold(utf8, ignored);
}

template <class Use>
void for_each_term(std::string_view utf8, const Use& use) {
    for_each_word(folded(utf8), [&](std::u32string_view word) {
        if (in_word(word[0]) || is_unspaced(word[0])) use(word);
    });
}

// Calls `use` with each different id and its count.
template <class Use>
void for_each_run(Span<Id> ids, const Use& use) {
    for (std::size_t start = 0, end = 0; start < ids.size(); start = end) {
        while (end < ids.size() && ids[end] == ids[start]) ++end;
        if (ids[start] >> hash_bits >= parts) throw std::invalid_argument("not the id of a term");
        use(ids[start], end - start);
    }
}

}  // namespace

std::vector<Id> terms_of(const Letter& letter, Names* names) {
    Collector terms(names);
    for (const std::string_view utf8 : letter.senders) {
        const std::u32string address = folded(utf8);
        terms.add(sender, address);
        terms.add(sender, std::u32string_view(address).substr(address.rfind('@') + 1));
    }
    for (const std::string_view utf8 : letter.recipients) terms.add(recipient, folded(utf8));
    std::u32string pair;
    for_each_term(letter.subject, [&](std::u32string_view word) {
        terms.add(text_words, word);
        terms.add(subject_words, word);
        if (!pair.empty()) terms.add(subject_words, pair.append(U" ").append(word));
        pair = word;
    });
    for_each_term(letter.text, [&](std::u32string_view word) { terms.add(text_words, word); });
    return std::move(terms).sorted();
}

std::vector<float> inverse_frequencies(const Vocabulary& vocabulary,
                                       const std::vector<Span<Id>>& letters) {
    std::vector<float> values(vocabulary.size() + 1);
    for (const Span<Id> ids : letters) {
        for_each_run(ids, [&](Id id, std::size_t) {
            const std::int32_t column = vocabulary.column(id);
            if (column != Vocabulary::absent) ++values[static_cast<std::size_t>(column)];
        });
    }
    const auto all = static_cast<float>(letters.size() + 1);
    for (float& value : values) value = std::log(all / (value + 1)) + 1;
    return values;
}

TermRows weighted_rows(const Vocabulary& vocabulary, Span<float> idf,
                       const std::vector<Span<Id>>& letters) {
    if (idf.size() != vocabulary.size() + 1)
        throw std::invalid_argument("each column needs an idf");
    TermRows rows;
    std::vector<std::size_t> part_of_value;
    for (const Span<Id> ids : letters) {
        std::array<double, parts> squares{};
        const std::size_t first = rows.values.size();
        part_of_value.clear();
        for_each_run(ids, [&](Id id, std::size_t count) {
            const std::int32_t column = vocabulary.column(id);
            const bool known = column != Vocabulary::absent;
            const float rarity = idf[known ? static_cast<std::size_t>(column) : vocabulary.size()];
            const float value = (1 + std::log(static_cast<float>(count))) * rarity;
            squares[id >> hash_bits] += value * value;
            if (!known) return;
            rows.columns.push_back(column);
            rows.values.push_back(value);
            part_of_value.push_back(id >> hash_bits);
        });
        double whole = 0, familiar = 0;
        for (std::size_t p = 0; p < parts; ++p)
            whole += squares[p] > 0 ? part_lengths[p] * part_lengths[p] : 0;
        for (std::size_t k = 0; k < part_of_value.size(); ++k) {
            const std::size_t p = part_of_value[k];
            float& value = rows.values[first + k];
            value *= static_cast<float>(part_lengths[p] / std::sqrt(squares[p] * whole));
            familiar += value * value;
        }
        rows.familiarity.push_back(static_cast<float>(familiar));
        rows.offsets.push_back(static_cast<std::int64_t>(rows.values.size()));
    }
    return rows;
}

}  // namespace spamsvm::features
