#include "features/sender.hpp"

#include <algorithm>
#include <string>

#include "features/addresses.hpp"
#include "features/links.hpp"
#include "text/ascii.hpp"
#include "text/folding.hpp"

namespace spamsvm::features {
namespace {

using Text = std::string_view;

constexpr Family signer(View::sender, "signed by");
constexpr Family agrees(View::sender, "same site as From");
constexpr Family differs(View::sender, "other site than From");

constexpr Text compared_fields[] = {"return-path", "reply-to", "sender", "message-id", "to"};

Field first(const std::vector<Field>& fields, Text name) {
    const auto named = [&](const Field& field) { return field.name == name; };
    const auto found = std::find_if(fields.begin(), fields.end(), named);
    return found == fields.end() ? Field{} : *found;
}

std::string last_host(Text addresses) {
    std::vector<std::string> hosts = address_hosts(addresses);
    return hosts.empty() ? "" : std::move(hosts.back());
}

// Returns the value of the tag `d`. White space can stand anywhere in a tag (RFC 6376).
std::string signing_host(Text signature) {
    std::string host;
    text::for_each_piece(signature, ';', [&](Text tag) {
        const std::size_t equals = tag.find('=');
        if (equals == tag.npos || text::trimmed(tag.substr(0, equals)) != "d") return;
        host = text::lowered(tag.substr(equals + 1));
        host.erase(std::remove_if(host.begin(), host.end(), text::is_space<char>), host.end());
    });
    return std::string(host_at(host));
}

// As in: "help@bank.example" <thief@elsewhere.example>
bool shows_another_address(Text shown, Text own_host, const PublicSuffixes& suffixes) {
    for (std::size_t at = 0; (at = shown.find('@', at)) != shown.npos;) {
        const std::string host = text::lowered(host_at(shown.substr(++at)));
        const std::size_t dot = host.rfind('.');
        const bool is_name = dot != host.npos && !text::is_digit(host[dot + 1]);
        if (is_name && !suffixes.are_one_site(host, own_host)) return true;
    }
    return false;
}

// Links are known in their folded form, which differs for a domain that is not ASCII.
bool links_to_folded(const FeatureSet& features, Text from, const PublicSuffixes& suffixes) {
    text::Disguises ignored;
    const std::string host = text::to_utf8(text::fold(last_host(from), ignored));
    return links_to(features, suffixes.site_of(host));
}

}  // namespace

void add_sender(FeatureSet& features, const std::vector<Field>& fields, Text shown_from,
                const PublicSuffixes& suffixes) {
    const Field from = first(fields, "from");
    std::string host = last_host(from.written);
    if (host.empty()) host = last_host(shown_from);  // some senders encode the whole field
    if (host.empty()) return;
    const auto is_own = [&](Text other) { return suffixes.are_one_site(other, host); };
    const auto compare = [&](Text what, bool same) { features.add(same ? agrees : differs, what); };

    const bool is_list_of_authors =
        from.written.find('<') == Text::npos && address_hosts(from.written).size() > 1;
    if (!is_list_of_authors && shows_another_address(shown_from, host, suffixes)) {
        features.add(disguise, "another address in From");
    }
    for (const Text name : compared_fields) {
        const Text value = first(fields, name).written;
        if (!value.empty()) compare(name, is_own(last_host(value)));
    }
    bool is_signed = false, by_sender = false;
    for (const Field& field : fields) {
        if (field.name != "dkim-signature") continue;
        const std::string signing = signing_host(field.written);
        features.add(signer, suffixes.site_of(signing));
        is_signed = true;
        by_sender |= is_own(signing);
    }
    if (is_signed) compare("signature", by_sender);
    if (!has_links(features)) return;
    const Text site = suffixes.site_of(host);
    compare("links", links_to(features, site) || (text::contains(site, "xn--") &&
                                                  links_to_folded(features, from.text, suffixes)));
}

}  // namespace spamsvm::features
