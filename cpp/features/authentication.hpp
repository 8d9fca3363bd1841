// What the receiving server found when it checked a message: SPF, DKIM, DMARC and ARC.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "features/feature_set.hpp"
#include "features/headers.hpp"
#include "features/public_suffixes.hpp"

namespace spamsvm::features {

// Whose results are believed: the server named `id`, or else the first that is of one of `sites`,
// or with neither, the server that wrote the topmost. If `sites` is empty, that server is believed
// in all but a pass.
struct Trust {
    std::string id;
    std::optional<std::vector<std::string>> sites;
};

struct Check {
    std::string method, result;
};

// Returns the site of the server that wrote an Authentication-Results field, or "" if it has no id.
std::string checking_site(std::string_view results, const PublicSuffixes& suffixes);

// Reads the trusted Authentication-Results (RFC 8601), from the top. Received-SPF (RFC 7208) counts
// where these say nothing of SPF.
std::vector<Check> trusted_checks(const std::vector<Field>& fields, const Trust& trust,
                                  const PublicSuffixes& suffixes);

void add_checks(FeatureSet& features, const std::vector<Check>& checks);

}  // namespace spamsvm::features
