#pragma once

#include <string_view>
#include <vector>

#include "features/feature_set.hpp"

namespace spamsvm::features {

constexpr Family disguise(View::structure, "disguise");

struct Field {
    std::string_view name;     // in lower case
    std::string_view text;     // with its encoded words decoded
    std::string_view written;  // not decoded, so safe to parse; but with its domains in ASCII
};

// Takes the fields that the allow-list let through. `whole` keeps what is routine in them, on which
// the models of features 1 and 2 lean.
void add_fields(FeatureSet& features, const std::vector<Field>& fields, bool whole);

}  // namespace spamsvm::features
