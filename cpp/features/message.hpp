// From the decoded pieces of a message to its features.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "features/feature_set.hpp"
#include "features/headers.hpp"

namespace spamsvm::features {

using Body = std::pair<bool, std::string_view>;              // whether it is HTML, and its text
using Fact = std::pair<std::string_view, std::string_view>;  // a family's name and a token

// All text is UTF-8, with any stray bytes left in place.
struct Message {
    std::string_view subject;
    std::vector<Field> fields;
    std::vector<Body> shown;
    std::vector<std::string_view> passed_over;  // plain alternatives to what is shown
    std::vector<Fact> facts;                    // of the MIME structure
};

void add_views(FeatureSet& features, const Message& message);

// The textbook's features: the pieces of the subject and the shown text between white space.
void add_keywords(FeatureSet& features, const Message& message);

}  // namespace spamsvm::features
