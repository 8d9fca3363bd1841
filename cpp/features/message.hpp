// From the decoded pieces of a message to its features.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "features/authentication.hpp"
#include "features/body.hpp"
#include "features/feature_set.hpp"
#include "features/headers.hpp"

namespace spamsvm::features {

using Fact = std::pair<std::string_view, std::string_view>;  // a family's name and a token

// All text is UTF-8, with any stray bytes left in place.
struct Message {
    std::string_view subject;
    std::vector<Field> fields;
    std::string_view shown_from;  // the From field decoded, with its domains in ASCII
    std::vector<Body> letter;
    std::vector<Body> fallback;  // what is shown in its place if the letter is blank
    std::vector<Body> attached;
    std::vector<Body> notices;                  // what a bounce says of the letter that it returns
    std::vector<std::string_view> passed_over;  // plain alternatives to what is shown
    std::vector<Fact> facts;                    // of the MIME structure
};

// What was set or learned about how to read one user's mail.
struct ExtractionOptions {
    Trust trust;
    std::vector<Phrase> boilerplate;  // sorted
    bool reads_whole_fields = false;
};

Prose add_views(FeatureSet& features, const Message& message, const PublicSuffixes& suffixes,
                const ExtractionOptions& options);

// The textbook's features: the pieces of the subject and the letter between white space.
void add_keywords(FeatureSet& features, const Message& message);

}  // namespace spamsvm::features
