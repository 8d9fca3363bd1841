#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "features/feature_set.hpp"

namespace spamsvm::features {

constexpr Family disguise(View::structure, "disguise");

using Field = std::pair<std::string_view, std::string_view>;  // lower-case name, decoded value

// Takes the fields that the allow-list let through.
void add_fields(FeatureSet& features, const std::vector<Field>& fields);

}  // namespace spamsvm::features
