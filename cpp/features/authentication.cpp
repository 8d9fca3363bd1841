#include "features/authentication.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "features/addresses.hpp"
#include "text/ascii.hpp"

namespace spamsvm::features {
namespace {

using namespace text;
using Text = std::string_view;

constexpr Family authentication(View::sender, "authentication");

constexpr std::size_t most_checks = 100;
constexpr Text methods[] = {"spf", "dkim", "dmarc", "arc"};
constexpr Text spf_results[] = {"pass", "fail",      "softfail", "neutral",
                                "none", "temperror", "permerror"};

Text first_word(Text text) {
    text = trimmed(text);
    return text.substr(0, text.find_first_of(" \t\n;"));
}

// Microsoft's servers leave the id out, and begin with a result.
Text authserv_id(Text results) {
    const Text first = results.substr(0, results.find(';'));
    return first.find('=') == first.npos ? first_word(first) : "";
}

// Some servers put the message's queue id after their name, as in `mx.example.org/4B2C1`.
Text site_of_server(Text id, const PublicSuffixes& suffixes) {
    const Text host = host_at(id);
    return host.empty() ? id : suffixes.site_of(host);
}

bool has_method(Span<Check> checks, Text method) {
    return std::any_of(checks.begin(), checks.end(),
                       [&](const Check& check) { return check.method == method; });
}

// Each result begins a clause, as in `dkim/1 = pass header.d=example.org`. The methods of the first
// `settled` checks get no further result.
void read_results(Text results, std::size_t settled, std::vector<Check>& checks) {
    for_each_piece(results, ';', [&](Text clause) {
        const std::size_t equals = clause.find('=');
        if (equals == clause.npos || checks.size() == most_checks) return;
        const Text method = trimmed(clause.substr(0, std::min(equals, clause.find('/'))));
        Text result = first_word(clause.substr(equals + 1));
        if (starts_with(result, method)) result.remove_prefix(method.size());  // Yahoo's dkim_pass
        std::string word(result);
        word.erase(std::remove(word.begin(), word.end(), '_'), word.end());
        if (!is_among(method, methods) || has_method({checks.data(), settled}, method)) return;
        if (word.empty() || !std::all_of(word.begin(), word.end(), is_alpha<char>)) return;
        checks.push_back({std::string(method), std::move(word)});
    });
}

// The checking host is named by `receiver=`, or else at the start of the comment.
std::string receiver_of(Text received_spf) {
    const std::string clean = without_comments(received_spf);
    std::string receiver;
    for_each_piece(Text(clean), ';', [&](Text pair) {
        const std::size_t equals = pair.find('=');
        const Text key = trimmed(pair.substr(0, equals));
        if (equals != pair.npos && key.substr(key.find_last_of(" \t\n") + 1) == "receiver") {
            receiver = first_word(pair.substr(equals + 1));
        }
    });
    const std::size_t comment = received_spf.find('(');
    if (!receiver.empty() || comment == Text::npos) return receiver;
    return lowered(host_at(received_spf.substr(comment + 1)));
}

bool is_trusted(Text host, const Trust& trust, const PublicSuffixes& suffixes) {
    if (!trust.id.empty()) return equals(trust.id, host);
    return !trust.sites ||
           std::count(trust.sites->begin(), trust.sites->end(), site_of_server(host, suffixes)) > 0;
}

void read_received_spf(const std::vector<Field>& fields, const Trust& trust,
                       const PublicSuffixes& suffixes, std::vector<Check>& checks) {
    for (const Field& field : fields) {
        if (field.name != "received-spf") continue;
        const std::string receiver = receiver_of(field.written);
        const bool is_believed =
            is_trusted(receiver, trust, suffixes) && !(trust.sites && receiver.empty());
        if (!is_believed && !trust.id.empty()) continue;
        const std::string result(first_word(without_comments(field.written)));
        if (is_among(result, spf_results) && (is_believed || result != "pass")) {
            checks.push_back({"spf", result});
        }
        return;
    }
}

}  // namespace

std::string checking_site(Text results, const PublicSuffixes& suffixes) {
    return std::string(site_of_server(authserv_id(without_comments(results)), suffixes));
}

std::vector<Check> trusted_checks(const std::vector<Field>& fields, const Trust& trust,
                                  const PublicSuffixes& suffixes) {
    if (trust.id.empty() && trust.sites && trust.sites->empty()) {
        std::vector<Check> claims = trusted_checks(fields, {}, suffixes);
        const auto is_pass = [](const Check& check) { return check.result == "pass"; };
        claims.erase(std::remove_if(claims.begin(), claims.end(), is_pass), claims.end());
        return claims;
    }
    std::vector<Check> checks;
    std::optional<std::string> server;
    bool is_topmost = true, is_same_hop = false;
    for (const Field& field : fields) {
        if (field.name == "received") is_same_hop = false;
        if (field.name != "authentication-results") continue;
        const std::string results = without_comments(field.written);
        const Text id = authserv_id(results);
        if (!server && (is_topmost || !id.empty()) && is_trusted(id, trust, suffixes)) {
            server = id;
            is_same_hop = true;
        }
        is_topmost = false;
        if (!server) continue;
        if (id == *server) {
            read_results(results, 0, checks);
        } else if (is_same_hop && suffixes.are_one_site(id, *server)) {
            // iCloud has a host for each check. A server removes only forgeries of its own id, so
            // another host may fill a gap, but overrules nothing.
            read_results(results, checks.size(), checks);
        }
        if (server->empty()) break;  // with no id, nothing ties a later field to the same server
    }
    if (!has_method(checks, "spf")) read_received_spf(fields, trust, suffixes, checks);
    return checks;
}

void add_checks(FeatureSet& features, const std::vector<Check>& checks) {
    for (const auto& [method, result] : checks) features.add(authentication, method + "=" + result);
}

}  // namespace spamsvm::features
