#include "features/wrappers.hpp"

#include <algorithm>

#include "features/url.hpp"
#include "text/ascii.hpp"
#include "text/base64.hpp"

namespace spamsvm::features {
namespace {

using namespace text;
using Text = std::string_view;

// Each of these finds the target in what follows the wrapper's path, or returns "".
using Reader = std::string (*)(Text rest, Text key);

Text value_of(Text rest, Text key) {
    const std::size_t query = rest.find('?');
    if (query == rest.npos) return {};
    Text value;
    for_each_piece(rest.substr(query + 1, rest.find('#', query) - query - 1), '&', [&](Text pair) {
        if (starts_with(pair, "amp;")) pair.remove_prefix(4);
        if (value.empty() && starts_with(pair, key)) value = pair.substr(key.size());
    });
    return value;
}

std::string in_query(Text rest, Text key) { return without_escapes(value_of(rest, key)); }

std::string in_base64(Text rest, Text key) {
    std::string digits = in_query(rest, key);
    std::replace(digits.begin(), digits.end(), '-', '+');
    std::replace(digits.begin(), digits.end(), '_', '/');
    std::string target = from_base64(digits);
    return starts_with(target, "http") ? target : "";
}

std::string in_dashes(Text rest, Text key) {
    std::string value(value_of(rest, key));
    std::replace(value.begin(), value.end(), '_', '/');
    return without_escapes(value, '-');
}

std::string up_to(Text rest, Text end) { return std::string(rest.substr(0, rest.find(end))); }

std::string whole_path(Text rest, Text) { return without_escapes(rest); }

std::string secure_path(Text rest, Text) { return "https://" + without_escapes(rest); }

std::string in_segment(Text rest, Text start) {
    const auto same = [](char a, char b) { return to_lower(a) == b; };
    const auto found = std::search(rest.begin(), rest.end(), start.begin(), start.end(), same);
    if (found == rest.end()) return {};
    rest.remove_prefix(static_cast<std::size_t>(found - rest.begin()) + start.size() - 4);
    return without_escapes(rest.substr(0, rest.find('/')));
}

// As in `en-de.en.1234/https/example.org/page`.
std::string after_scheme_segment(Text rest, Text) {
    const std::size_t scheme = rest.find("/http");
    const std::size_t slash = scheme == rest.npos ? scheme : rest.find('/', scheme + 1);
    return slash == rest.npos ? "" : std::string(rest.substr(slash + 1));
}

struct Wrapper {
    Text domain;  // with its subdomains; "google." is Google's in any country
    Text path;    // how it begins
    Reader read;
    Text key;
    Wrapped::Kind kind;
};

constexpr auto gateway = Wrapped::by_gateway, redirector = Wrapped::by_redirector;

// The first that yields a target counts.
constexpr Wrapper wrappers[] = {
    {"safelinks.protection.outlook.com", "", in_query, "url=", gateway},
    {"safelinks.protection.office365.us", "", in_query, "url=", gateway},
    {"safelinks.protection.partner.outlook.cn", "", in_query, "url=", gateway},
    {"urldefense.proofpoint.com", "/v1/", in_query, "u=", gateway},
    {"urldefense.proofpoint.com", "/v2/", in_dashes, "u=", gateway},
    {"urldefense.proofpoint.com", "/v3/__", up_to, "__;", gateway},
    {"urldefense.com", "/v1/", in_query, "u=", gateway},
    {"urldefense.com", "/v2/", in_dashes, "u=", gateway},
    {"urldefense.com", "/v3/__", up_to, "__;", gateway},
    {"urldefense.us", "/v2/", in_dashes, "u=", gateway},
    {"urldefense.us", "/v3/__", up_to, "__;", gateway},
    {"linkprotect.cudasvc.com", "/url", in_query, "a=", gateway},
    {"secure-web.cisco.com", "", in_segment, "/http", gateway},
    {"trendmicro.com", "/wis/clicktime/", in_query, "url=", gateway},
    {"protection.sophos.com", "", in_base64, "u=", gateway},
    {"protection.sophos.com", "", in_query, "d=", gateway},
    {"mimecast.com", "/s/", in_query, "domain=", gateway},
    {"mimecastprotect.com", "/s/", in_query, "domain=", gateway},
    {"checkpoint.com", "/v2/___", up_to, "___", gateway},
    {"checkpoint.com", "/v2/r01/___", up_to, "___", gateway},
    {"checkpoint.com", "/v2/r02/___", up_to, "___", gateway},
    {"url.avanan.click", "/v2/___", up_to, "___", gateway},
    {"clicktime.symantec.com", "", in_query, "u=", gateway},
    {"fireeye.com", "", in_query, "u=", gateway},
    {"linklock.titanhq.com", "", in_query, "url=", gateway},
    {"atpscan.global.hornetsecurity.com", "", in_query, "u=", gateway},
    {"scanmail.trustwave.com", "", in_query, "u=", gateway},
    {"google.", "/url", in_query, "q=", redirector},
    {"google.", "/url", in_query, "url=", redirector},
    {"google.", "/amp/s/", secure_path, "", redirector},
    {"google.", "/amp/", whole_path, "", redirector},
    {"cdn.ampproject.org", "/c/s/", secure_path, "", redirector},
    {"cdn.ampproject.org", "/v/s/", secure_path, "", redirector},
    {"cdn.ampproject.org", "/c/", whole_path, "", redirector},
    {"google.", "/translate", in_query, "u=", redirector},
    {"google.", "/website", in_query, "u=", redirector},
    {"translatetheweb.com", "", in_query, "a=", redirector},
    {"microsofttranslator.com", "/bv.aspx", in_query, "a=", redirector},
    {"translate.yandex.com", "/translate", in_query, "url=", redirector},
    {"translated.turbopages.org", "/proxy_u/", after_scheme_segment, "", redirector},
    {"googleadservices.com", "/pagead/aclk", in_query, "adurl=", redirector},
    {"doubleclick.net", "", in_query, "adurl=", redirector},
    {"youtube.com", "/redirect", in_query, "q=", redirector},
    {"bing.com", "/ck/a", in_base64, "u=a1", redirector},
    {"facebook.com", "/l.php", in_query, "u=", redirector},
    {"l.instagram.com", "", in_query, "u=", redirector},
    {"linkedin.com", "/redir/", in_query, "url=", redirector},
    {"linkedin.com", "/safety/go", in_query, "url=", redirector},
    {"duckduckgo.com", "/l/", in_query, "uddg=", redirector},
    {"r.search.yahoo.com", "", in_segment, "/ru=http", redirector},
    {"slack-redir.net", "/link", in_query, "url=", redirector},
    {"deref-gmx.net", "", in_query, "redirecturl=", redirector},
    {"deref-web.de", "", in_query, "redirecturl=", redirector},
    {"awstrack.me", "/l0/", in_segment, "http", redirector},
};

bool is_of(Text host, Text domain, const PublicSuffixes& suffixes) {
    if (domain.back() == '.') {
        return host.find(domain) != host.npos && starts_with(suffixes.site_of(host), domain) &&
               suffixes.site_of(host).size() <= domain.size() + Text("com.au").size();
    }
    if (host.size() < domain.size()) return false;
    const std::size_t start = host.size() - domain.size();
    return (start == 0 || host[start - 1] == '.') && host.substr(start) == domain;
}

// Finds a web address in a path or a query, be it escaped or not.
std::string any_link_in(Text rest) {
    for (std::size_t at = 0; (at = rest.find("http", at)) != rest.npos; ++at) {
        const Text colon = rest.substr(at + 4 + starts_with(rest.substr(at + 4), "s"));
        if (starts_with(colon, "://") || starts_with(colon, ":%2f") || starts_with(colon, "%3a")) {
            return without_escapes(rest.substr(at, rest.find('&', at) - at));
        }
    }
    return {};
}

// Google's translating proxy spells the host with "-" for a dot, and "--" for a hyphen.
std::string behind_translator(Text host) {
    constexpr Text proxy = ".translate.goog";
    if (host.size() <= proxy.size() || host.substr(host.size() - proxy.size()) != proxy) return {};
    host.remove_suffix(proxy.size());
    std::string target;
    for (std::size_t at = 0; at < host.size(); ++at) {
        const bool is_hyphen = host.substr(at, 2) == "--";
        target += host[at] == '-' && !is_hyphen ? '.' : host[at];
        at += is_hyphen;
    }
    return target;
}

// Proofpoint can leave out a slash, and others the scheme.
std::string with_scheme(std::string target) {
    return starts_with(target, "http:") || starts_with(target, "https:") ||
                   starts_with(target, "mailto:") || starts_with(target, "ftp:")
               ? target
               : "http://" + target;
}

}  // namespace

std::optional<Wrapped> unwrap(Text link, Text host, const PublicSuffixes& suffixes) {
    const std::size_t authority = link.find_first_not_of("/\\", link.substr(0, 6).find(':') + 1);
    const auto ends_host = [](char c) { return c == '/' || c == '?' || c == '\\' || c == '#'; };
    link.remove_prefix(std::min(authority, link.size()));
    while (!link.empty() && !ends_host(link[0])) link.remove_prefix(1);
    if (const std::string hidden = behind_translator(host); !hidden.empty()) {
        return Wrapped{redirector, "https://" + hidden + std::string(link)};
    }
    if (link.size() <= 1) return std::nullopt;
    for (const auto& [domain, path, read, key, kind] : wrappers) {
        if (!is_of(host, domain, suffixes) || !starts_with(link, path)) continue;
        std::string target = read(link.substr(path.size()), key);
        if (!target.empty()) return Wrapped{kind, with_scheme(std::move(target))};
    }
    std::string target = any_link_in(link);
    if (target.empty()) return std::nullopt;
    return Wrapped{Wrapped::by_stranger, std::move(target)};
}

}  // namespace spamsvm::features
