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

// Whose results are believed: the server named `id` with the other hosts of its site, or else the
// first that is of one of `sites`, or with neither, the server that wrote the topmost. If `sites`
// is empty, that server is believed in all but a pass.
struct Trust {
    std::string id;
    std::optional<std::vector<std::string>> sites;
};

struct Check {
    std::string method, result;
    std::string domain;     // for which it holds, if the server says
    std::size_t field = 0;  // the same for the checks that one header field reports
};

// Unaligned mail passed a check, but only for another site than that in its From.
enum class Proof { unknown, unaligned, passed, failed };

// Returns the site of the server that wrote an Authentication-Results field, or "" if it has no id.
std::string checking_site(std::string_view results, const PublicSuffixes& suffixes);

// Reads the trusted Authentication-Results (RFC 8601), from the top. Received-SPF (RFC 7208) counts
// where these say nothing of SPF.
std::vector<Check> trusted_checks(const std::vector<Field>& fields, const Trust& trust,
                                  const PublicSuffixes& suffixes);

// Whether the message really comes from the host in its From. Where DMARC has no result, an SPF or
// DKIM pass counts if it is for that host's site.
Proof proof_of(const std::vector<Field>& fields, std::string_view from_host, const Trust& trust,
               const PublicSuffixes& suffixes);

void add_checks(FeatureSet& features, const std::vector<Check>& checks);

}  // namespace spamsvm::features
