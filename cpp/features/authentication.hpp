// What the receiving server found when it checked a message: SPF, DKIM, DMARC and ARC.
#pragma once

#include <string_view>
#include <vector>

#include "features/feature_set.hpp"
#include "features/headers.hpp"

namespace spamsvm::features {

// Reads the Authentication-Results fields (RFC 8601) that bear `trusted_id`, or if that is empty,
// the authserv-id of the topmost. Received-SPF (RFC 7208) counts where these say nothing of SPF.
void add_authentication(FeatureSet& features, const std::vector<Field>& fields,
                        std::string_view trusted_id);

}  // namespace spamsvm::features
