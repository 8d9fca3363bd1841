// The sender view: who vouches for a message, and whether its addresses agree with its From.
// Unlike the addresses themselves, these facts carry over to senders that were never seen.
#pragma once

#include <string_view>
#include <vector>

#include "features/feature_set.hpp"
#include "features/headers.hpp"
#include "features/public_suffixes.hpp"

namespace spamsvm::features {

// Call it after the features of the body are added. `shown_from` is the From field decoded, with
// its domains in ASCII.
void add_sender(FeatureSet& features, const std::vector<Field>& fields, std::string_view shown_from,
                const PublicSuffixes& suffixes);

}  // namespace spamsvm::features
