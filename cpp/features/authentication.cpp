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

// Each result begins a clause, as in `dkim/1 = pass header.d=example.org`. Returns whether SPF's
// was among them.
bool add_results(FeatureSet& features, Text results) {
    bool has_spf = false;
    for_each_piece(results, ';', [&](Text clause) {
        const std::size_t equals = clause.find('=');
        if (equals == clause.npos) return;
        const Text method = trimmed(clause.substr(0, std::min(equals, clause.find('/'))));
        const Text result = first_word(clause.substr(equals + 1));
        if (!is_among(method, methods) || result.empty()) return;
        if (!std::all_of(result.begin(), result.end(), is_alpha<char>)) return;
        features.add(authentication, std::string(method).append("=").append(result));
        has_spf |= method == "spf";
    });
    return has_spf;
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

void add_received_spf(FeatureSet& features, const std::vector<Field>& fields, Text trusted_id) {
    for (const Field& field : fields) {
        if (field.name != "received-spf") continue;
        if (!trusted_id.empty() && !equals(trusted_id, receiver_of(field.written))) continue;
        const std::string result(first_word(without_comments(field.written)));
        if (is_among(result, spf_results)) features.add(authentication, "spf=" + result);
        return;
    }
}

}  // namespace

void add_authentication(FeatureSet& features, const std::vector<Field>& fields, Text trusted_id) {
    std::optional<std::string> wanted;
    if (!trusted_id.empty()) wanted = lowered(trusted_id);
    bool has_spf = false;
    for (const Field& field : fields) {
        if (field.name != "authentication-results") continue;
        const std::string results = without_comments(field.written);
        if (!wanted) wanted = authserv_id(results);
        if (authserv_id(results) == *wanted) has_spf |= add_results(features, results);
        if (wanted->empty()) break;  // with no id, nothing ties a later field to the same server
    }
    if (!has_spf) add_received_spf(features, fields, trusted_id);
}

}  // namespace spamsvm::features
