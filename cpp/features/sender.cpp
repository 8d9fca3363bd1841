#include "features/sender.hpp"

#include <algorithm>
#include <string>

#include "features/links.hpp"
#include "text/ascii.hpp"

namespace spamsvm::features {
namespace {

constexpr Family authentication(View::sender, "authentication");
constexpr Family signer(View::sender, "signed by");
constexpr Family agrees(View::sender, "same site as From");
constexpr Family differs(View::sender, "other site than From");

constexpr std::string_view compared_fields[] = {"return-path", "reply-to", "sender", "message-id",
                                                "to"};
constexpr std::string_view methods[] = {"spf=", "dkim=", "dmarc=", "arc="};

bool in_host(char c) { return text::is_alnum(c) || c == '.' || c == '-'; }

// The site of the host that `rest` begins with.
std::string site_at(std::string_view rest) {
    const auto size = std::find_if_not(rest.begin(), rest.end(), in_host) - rest.begin();
    return text::lowered(site_of(rest.substr(0, static_cast<std::size_t>(size))));
}

std::string site_of_address(std::string_view value) {
    const std::size_t at = value.rfind('@');
    return at == value.npos ? "" : site_at(value.substr(at + 1));
}

std::string site_of_signature(std::string_view value) {
    std::string site;
    text::for_each_piece(value, ';', [&](std::string_view tag) {
        if (text::starts_with(text::trimmed(tag), "d="))
            site = site_at(text::trimmed(tag).substr(2));
    });
    return site;
}

// The topmost, which for Authentication-Results is the receiving server's own.
std::string_view first(const std::vector<Field>& fields, std::string_view name) {
    const auto named = [&](const Field& field) { return field.first == name; };
    const auto found = std::find_if(fields.begin(), fields.end(), named);
    return found == fields.end() ? "" : found->second;
}

void add_results(FeatureSet& features, std::string_view results) {
    const auto in_result = [](char c) { return text::is_alpha(c) || c == '='; };
    text::for_each_run(results, in_result, [&](std::string_view word) {
        for (const std::string_view method : methods) {
            if (text::starts_with(word, method)) features.add(authentication, text::lowered(word));
        }
    });
}

}  // namespace

void add_sender(FeatureSet& features, const std::vector<Field>& fields) {
    add_results(features, first(fields, "authentication-results"));
    const std::string from = site_of_address(first(fields, "from"));
    if (from.empty()) return;
    const auto compare = [&](std::string_view what, bool same) {
        features.add(same ? agrees : differs, what);
    };
    for (const std::string_view name : compared_fields) {
        const std::string_view value = first(fields, name);
        if (!value.empty()) compare(name, site_of_address(value) == from);
    }
    bool is_signed = false, by_sender = false;
    for (const auto& [name, value] : fields) {
        if (name != "dkim-signature") continue;
        const std::string site = site_of_signature(value);
        features.add(signer, site);
        is_signed = true;
        by_sender |= site == from;
    }
    if (is_signed) compare("signature", by_sender);
    if (has_links(features)) compare("links", links_to(features, from));
}

}  // namespace spamsvm::features
