// The sender view: who vouches for a message, and whether its addresses agree with its From.
// Unlike the addresses themselves, these facts carry over to senders that were never seen.
#pragma once

#include <vector>

#include "features/feature_set.hpp"
#include "features/headers.hpp"

namespace spamsvm::features {

// Takes the features of the body as already added.
void add_sender(FeatureSet& features, const std::vector<Field>& fields);

}  // namespace spamsvm::features
