#include "features/authentication.hpp"

#include <algorithm>
#include <iterator>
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
constexpr Text domain_properties[] = {"header.from", "header.d", "header.i", "smtp.mailfrom"};
constexpr Text unknown_domain = "?";
constexpr Text microsoft = "microsoft.com";  // whose servers once wrote no id
constexpr Text spf_results[] = {"pass", "fail",      "softfail", "neutral",
                                "none", "temperror", "permerror"};

Text first_word(Text text) {
    text = trimmed(text);
    return text.substr(0, text.find_first_of(" \t\n;"));
}

// Microsoft's older servers leave the id out, and begin with a result. Some servers put the
// message's queue id after their name, as in `mx.example.org/4B2C1`.
Text authserv_id(Text results) {
    const Text first = results.substr(0, results.find(';'));
    const Text word = first_word(first);
    const bool is_named = first.find('=') == first.npos ||
                          (word.find('=') == word.npos && word.find('.') != word.npos);
    return is_named ? word.substr(0, word.find('/')) : "";
}

Text site_of_server(Text id, const PublicSuffixes& suffixes) {
    const Text host = host_at(id);
    return host.empty() ? id : suffixes.site_of(host);
}

bool has_method(Span<Check> checks, Text method) {
    return std::any_of(checks.begin(), checks.end(),
                       [&](const Check& check) { return check.method == method; });
}

// Calls `use` with each `key=value` of a clause. White space may stand around the equals sign.
template <class Use>
void for_each_pair(Text clause, const Use& use) {
    for (std::size_t equals; (equals = clause.find('=')) != clause.npos;) {
        const Text before = trimmed(clause.substr(0, equals));
        clause = trimmed(clause.substr(equals + 1));
        const Text value = first_word(clause);
        use(before.substr(before.find_last_of(" \t\n") + 1), value);
        clause.remove_prefix(value.size());
    }
}

// Reads a clause such as `dkim/1 = pass header.d=example.org`. Only properties, whose names have a
// dot, may stand before the method.
std::optional<Check> read_clause(Text clause) {
    Check check;
    bool has_method = false;
    for_each_pair(clause, [&](Text key, Text value) {
        if (key.find('.') != key.npos) {
            if (is_among(key, domain_properties) && check.domain.empty()) {
                check.domain = host_at(value.substr(value.rfind('@') + 1));
                if (check.domain.empty()) check.domain = unknown_domain;
            }
        } else if (!has_method) {
            has_method = true;
            check.method = key.substr(0, key.find('/'));
            // Yahoo writes `dkim=dkim_pass`.
            if (starts_with(value, check.method)) value.remove_prefix(check.method.size());
            std::remove_copy(value.begin(), value.end(), std::back_inserter(check.result), '_');
        }
    });
    const std::string& word = check.result;
    const bool is_word = !word.empty() && std::all_of(word.begin(), word.end(), is_alpha<char>);
    return is_word && is_among(check.method, methods) ? std::optional(check) : std::nullopt;
}

std::vector<Check> read_clauses(Text results) {
    std::vector<Check> checks;
    for_each_piece(results, ';', [&](Text clause) {
        if (checks.size() == most_checks) return;
        if (auto check = read_clause(clause)) checks.push_back(std::move(*check));
    });
    return checks;
}

// Servers copy the envelope sender into the field as it is. This takes the parentheses and the
// semicolons out of each word's part before an @, where they would pass for the field's own.
std::string with_plain_addresses(Text written) {
    std::string plain(written);
    for_each_run(
        written, [](char c) { return !is_space(c); },
        [&](Text word) {
            const std::size_t at = word.rfind('@');
            if (at == word.npos || word.find('"') < at) return;
            const std::size_t offset = static_cast<std::size_t>(word.data() - written.data());
            // The word may begin with a real comment, or with the end of the clause before.
            const std::size_t property = word.find("from=");
            for (std::size_t k = property < at ? property : 1; k < at; ++k) {
                if (word[k] == '(' || word[k] == ')' || word[k] == ';') plain[offset + k] = '_';
            }
        });
    return plain;
}

// Adds a field's results. The methods of the first `settled` checks get no further result.
void read_results(Text written, std::size_t settled, std::vector<Check>& checks) {
    std::vector<Check> found = read_clauses(without_comments(with_plain_addresses(written)));
    // Whatever else the sender got into the field, a DMARC failure is neither hidden nor outvoted.
    const auto is_dmarc = [](const Check& check) { return check.method == "dmarc"; };
    if (contains(written, "dmarc=fail")) {
        for (Check& check : read_clauses(lowered(written))) {
            if (!is_dmarc(check) || check.result != "fail") continue;
            found.erase(std::remove_if(found.begin(), found.end(), is_dmarc), found.end());
            found.push_back(std::move(check));
        }
    }
    const std::size_t field = checks.size();
    for (Check& check : found) {
        if (checks.size() == most_checks || has_method({checks.data(), settled}, check.method)) {
            continue;
        }
        check.field = field;
        checks.push_back(std::move(check));
    }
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

bool is_named(Text host, const Trust& trust) { return equals(trust.id, host); }

bool is_trusted(Text host, const Trust& trust, const PublicSuffixes& suffixes) {
    if (!trust.id.empty()) {
        return is_named(host, trust) || suffixes.are_one_site(host, lowered(trust.id));
    }
    if (!trust.sites) return true;
    const auto is_known = [&](Text site) {
        return std::find(trust.sites->begin(), trust.sites->end(), site) != trust.sites->end();
    };
    const Text site = site_of_server(host, suffixes);
    return is_known(site) || (site.empty() && is_known(microsoft));
}

// The first field from the top that settles the matter counts, since a lower one may be forged.
Proof conclusion(const std::vector<Check>& checks, Text from_host, const PublicSuffixes& suffixes) {
    const auto is_dmarc = [](const Check& check) { return check.method == "dmarc"; };
    const auto dmarc = std::find_if(checks.begin(), checks.end(), is_dmarc);
    if (dmarc != checks.end() && dmarc->result == "fail") return Proof::failed;
    bool spf_failed = false, dkim_failed = false, has_pass = false;
    std::size_t field = 0;
    for (const Check& check : checks) {
        if (check.field != field && spf_failed) break;
        field = check.field;
        const bool is_aligned =
            check.domain.empty() || suffixes.are_one_site(check.domain, from_host);
        const bool is_pass = check.result == "pass" && check.method != "arc";
        if (is_pass && is_aligned) return Proof::passed;
        has_pass |= is_pass;
        spf_failed |= check.method == "spf" && contains(check.result, "fail");
        dkim_failed |= check.method == "dkim" && check.result == "fail" && is_aligned;
    }
    if (spf_failed || dkim_failed) return Proof::failed;
    return has_pass ? Proof::unaligned : Proof::unknown;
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
            checks.push_back({"spf", result, std::string(unknown_domain), checks.size()});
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
        const std::string clean = without_comments(field.written);
        const Text id = authserv_id(clean);
        const bool is_renamed = is_topmost && site_of_server(id, suffixes) == microsoft &&
                                is_trusted("", trust, suffixes);
        if (!server && (is_topmost || !id.empty()) &&
            (is_renamed || is_trusted(id, trust, suffixes))) {
            server = id;
            is_same_hop = true;
        }
        is_topmost = false;
        if (!server) continue;
        if (id == *server) {
            read_results(field.written, 0, checks);
        } else if (is_same_hop ? suffixes.are_one_site(id, *server)
                               : !id.empty() && is_named(id, trust)) {
            // iCloud has a host for each check. A server removes only forgeries of its own id, so
            // another host may fill a gap, but overrules nothing.
            read_results(field.written, checks.size(), checks);
        }
        if (server->empty()) break;  // with no id, nothing ties a later field to the same server
    }
    if (!has_method(checks, "spf")) read_received_spf(fields, trust, suffixes, checks);
    return checks;
}

Proof proof_of(const std::vector<Field>& fields, Text from_host, const Trust& trust,
               const PublicSuffixes& suffixes) {
    const bool trusts_none = trust.id.empty() && (!trust.sites || trust.sites->empty());
    Proof proof = Proof::unknown;
    if (!trusts_none) {
        proof = conclusion(trusted_checks(fields, trust, suffixes), from_host, suffixes);
    }
    const auto is_results = [](const Field& field) {
        return field.name == "authentication-results";
    };
    const bool is_alone = std::count_if(fields.begin(), fields.end(), is_results) == 1;
    if (proof == Proof::failed || (proof == Proof::passed && is_alone)) return proof;
    // Nobody forges a failure, so the topmost server's is believed even if its name is new.
    const std::vector<Check> topmost = trusted_checks(fields, {}, suffixes);
    const bool has_failed = conclusion(topmost, from_host, suffixes) == Proof::failed;
    return has_failed && (proof != Proof::passed || has_method(topmost, "dmarc")) ? Proof::failed
                                                                                  : proof;
}

void add_checks(FeatureSet& features, const std::vector<Check>& checks) {
    for (const Check& check : checks)
        features.add(authentication, check.method + "=" + check.result);
}

}  // namespace spamsvm::features
