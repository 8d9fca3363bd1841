#include "features/public_suffixes.hpp"

#include <algorithm>
#include <string>

#include "text/ascii.hpp"

namespace spamsvm::features {
namespace {

using View = std::string_view;

constexpr int most_labels_in_a_rule = 8;

// Extends a suffix of `host` by the label before it, if there is one.
View one_label_more(View host, View suffix) {
    if (suffix.size() + 2 > host.size()) return host;
    return host.substr(host.rfind('.', host.size() - suffix.size() - 2) + 1);
}

}  // namespace

View PublicSuffixes::site_of(View host) const {
    View suffix = host.substr(host.rfind('.') + 1);  // any top-level domain is public
    if (std::all_of(suffix.begin(), suffix.end(), text::is_digit<char>)) return host;
    View parent = suffix;
    std::string rule;
    for (int labels = 2; labels <= most_labels_in_a_rule && parent.size() < host.size(); ++labels) {
        const View name = one_label_more(host, parent);
        if (has_rule(rule.assign("*.").append(parent))) {
            if (has_rule(rule.assign("!").append(name))) return name;
            suffix = name;
        } else if (has_rule(name)) {
            suffix = name;
        }
        parent = name;
    }
    return one_label_more(host, suffix);
}

bool PublicSuffixes::are_one_site(View host, View other) const {
    const auto last_two_labels = [](View name) {
        return one_label_more(name, name.substr(name.rfind('.') + 1));
    };
    return host == other ||
           (last_two_labels(host) == last_two_labels(other) && site_of(host) == site_of(other));
}

bool PublicSuffixes::has_rule(View rule) const {
    for (View lines = rules_; !lines.empty();) {
        const std::size_t start = lines.substr(0, lines.size() / 2).rfind('\n') + 1;
        const std::size_t end = lines.find('\n', start);
        const int order = lines.substr(start, end - start).compare(rule);
        if (order == 0) return true;
        lines = order < 0 ? lines.substr(end + 1) : lines.substr(0, start);
    }
    return false;
}

}  // namespace spamsvm::features
