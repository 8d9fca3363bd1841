// A message as the sorter into folders sees it: counted terms, weighted by tf-idf.
//
// A term's value is (1 + log count) * idf. Each of the four parts of a message is brought to its
// own length, and the whole row to length 1.
#pragma once

#include <string_view>
#include <vector>

#include "features/vocabulary.hpp"

namespace spamsvm::features {

struct Letter {
    std::string_view subject, text;
    std::vector<std::string_view> senders, recipients;
};

// The letter's term ids in order, each as often as it occurs. They are hashed as features are, but
// mean nothing to the spam model. With `names`, the readable name of each is recorded there.
std::vector<Id> terms_of(const Letter& letter, Names* names);

// For each column, log((1 + letters) / (1 + those with the term)) + 1; and last, that of a new
// term.
std::vector<float> inverse_frequencies(const Vocabulary& vocabulary,
                                       const std::vector<Span<Id>>& letters);

struct TermRows {
    std::vector<std::int64_t> offsets{0};
    std::vector<std::int32_t> columns;
    std::vector<float> values;
    std::vector<float> familiarity;  // the share of each row's squared length that has columns
};

TermRows weighted_rows(const Vocabulary& vocabulary, Span<float> idf,
                       const std::vector<Span<Id>>& letters);

}  // namespace spamsvm::features
