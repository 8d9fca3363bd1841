// spamsvm.features._native: tokenising.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/buffers.hpp"
#include "bindings/features_fields.hpp"
#include "bindings/features_views.hpp"
#include "features/lookalikes.hpp"
#include "features/message.hpp"
#include "features/minhash.hpp"
#include "features/url.hpp"
#include "html/page.hpp"
#include "text/folding.hpp"

namespace spamsvm::bindings {

namespace py = pybind11;

void bind_matrix(py::module_& module);
void bind_scaling(py::module_& module);

namespace {

using namespace features;

// setup.py writes the rules from the list that the package publicsuffixlist carries.
constexpr char suffix_rules[] =
#include "public_suffixes.inc"
    ;
constexpr PublicSuffixes suffixes({suffix_rules, sizeof suffix_rules - 1});

// The views into Python's bytes stay valid because the caller's lists hold those for the call.
using Bodies = std::vector<std::pair<bool, std::string_view>>;

std::vector<Body> converted(const Bodies& given) {
    std::vector<Body> bodies;
    for (const auto& [is_html, text] : given) bodies.push_back({is_html, text});
    return bodies;
}

template <class Add>
std::vector<Id> ids_from(const Add& add, bool in_order, const std::optional<py::dict>& names_out) {
    const auto read = [&](Names* wanted) {
        const py::gil_scoped_release release;
        FeatureSet& features = reused_feature_set();
        features.start(wanted);
        add(features);
        return features.take(in_order);
    };
    std::vector<Id> ids = read(nullptr);
    // Naming is slow, so a second reading names only the ids that the caller has no name for.
    Names names;
    for (std::size_t k = 0; names_out && k < ids.size(); ++k) {
        if (!names_out->contains(py::int_(ids[k]))) names.emplace(ids[k], "");
    }
    if (!names.empty()) read(&names);
    for (const auto& [id, name] : names) (*names_out)[py::int_(id)] = py::bytes(name);
    return ids;
}

Views extract_views(std::string_view subject, const mail::Header& header, const FieldChoice& choice,
                    std::string_view shown_from, const Bodies& letter, const Bodies& fallback,
                    const Bodies& attached, const Bodies& notices,
                    std::vector<std::string_view> passed_over, std::vector<Fact> facts,
                    const ExtractionOptions& options, bool in_order,
                    std::optional<py::dict> names) {
    const LearnedFields fields(header, choice);
    const Message message{subject,
                          fields.fields(),
                          shown_from,
                          converted(letter),
                          converted(fallback),
                          converted(attached),
                          converted(notices),
                          std::move(passed_over),
                          std::move(facts)};
    Views views;
    const auto add = [&](FeatureSet& features) {
        views.prose = add_views(features, message, suffixes, options);
    };
    views.ids = ids_from(add, in_order, names);
    return views;
}

py::bytes extract_keywords(std::string_view subject, const Bodies& letter, bool in_order,
                           std::optional<py::dict> names) {
    Message message;
    message.subject = subject;
    message.letter = converted(letter);
    const auto add = [&](FeatureSet& features) { add_keywords(features, message); };
    return packed(ids_from(add, in_order, names));
}

std::vector<std::string> checks_in(const mail::Header& header, const FieldChoice& choice,
                                   const Trust& trust) {
    const LearnedFields fields(header, choice);
    std::vector<std::string> found;
    for (const Check& check : trusted_checks(fields.fields(), trust, suffixes)) {
        found.push_back(check.method + "=" + check.result);
    }
    return found;
}

std::optional<std::string_view> proof_in(const mail::Header& header, std::string_view from_host,
                                         const Trust& trust) {
    constexpr std::size_t most_fields = 200;
    std::vector<Field> fields;
    for (std::size_t k = 0; k < header.size() && fields.size() < most_fields; ++k) {
        const std::string_view name = header.name(k);
        if (name == "authentication-results" || name == "received" || name == "received-spf") {
            fields.push_back({name, header.value(k), header.value(k)});
        }
    }
    const Proof proof = proof_of(fields, from_host, trust, suffixes);
    if (proof == Proof::unknown) return std::nullopt;
    if (proof == Proof::unaligned) return "unaligned";
    return proof == Proof::passed ? "pass" : "fail";
}

py::list link_sites(const Views& views) {
    py::list sites;
    for (const std::string& host : views.prose.link_hosts) {
        sites.append(py::bytes(std::string(suffixes.site_of(host))));
    }
    return sites;
}

py::bytes sketch_of(const Views& views) {
    const std::optional<MinHash> sketch = minhash_of(views.ids);
    return sketch ? packed(std::vector<Id>(sketch->begin(), sketch->end())) : py::bytes();
}

py::object lookalike_in(const SiteIndex& index, std::string_view host, std::string_view site) {
    constexpr const char* names[] = {"confusable", "typo", "other suffix", "contains"};
    const std::optional<Lookalike> found = index.find(host, site);
    if (!found) return py::none();
    return py::make_tuple(py::bytes(found->site), names[static_cast<int>(found->resemblance)]);
}

py::bytes site_of_checks(std::string_view results) { return checking_site(results, suffixes); }

py::bytes site_of(std::string_view host) { return std::string(suffixes.site_of(host)); }

py::bytes fold(std::string_view utf8) {
    text::Disguises ignored;
    return text::to_utf8(text::fold(utf8, ignored));
}

py::bytes visible_text(std::string_view source) {
    html::Effort effort;
    return html::render(source, effort, [](const html::Token&) {}).text;
}

py::list links_of_page(std::string_view source, std::size_t most) {
    html::Effort effort;
    const html::Page page = html::render(source, effort, [](const html::Token&) {});
    py::list links;
    for (const auto& [target, start, end, is_form] : page.links) {
        if (links.size() == most) break;
        const std::string shown = page.text.substr(start, std::min(end - start, longest_link_text));
        links.append(
            py::make_tuple(is_form ? py::object(py::none()) : py::bytes(shown), py::bytes(target)));
    }
    return links;
}

py::bytes target_of(std::string_view link) { return known_target(link, suffixes); }

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.doc() = "Tokenising and scaling in C++. The modules of spamsvm.features are its front.";
    module.attr("HASH_BITS") = hash_bits;
    module.attr("ID_COUNT") = id_count;
    py::class_<Trust>(module, "Trust")
        .def(py::init<std::string, std::optional<std::vector<std::string>>>());
    py::class_<ExtractionOptions>(module, "ExtractionOptions")
        .def(py::init<Trust, std::vector<Phrase>, bool>());
    module.def("checks_in", &checks_in);
    module.def("proof_in", &proof_in);
    module.def("link_sites", &link_sites);
    module.def("sketch_of", &sketch_of);
    py::class_<SketchIndex>(module, "SketchIndex")
        .def(py::init<std::string_view>())
        .def("near_copies", &SketchIndex::near_copies);
    module.def("skeleton", [](std::string_view utf8) { return py::bytes(skeleton(utf8)); });
    py::class_<SiteIndex>(module, "SiteIndex")
        .def(py::init<std::string_view>())
        .def("find", &lookalike_in);
    module.def("checking_site", &site_of_checks);
    module.def("extract_views", &extract_views);
    module.def("extract_keywords", &extract_keywords);
    module.def("site_of", &site_of);
    module.def("fold", &fold);
    module.def("visible_text", &visible_text);
    module.def("links_of_page", &links_of_page);
    module.def("website_of", [](std::string_view link) { return py::bytes(website_of(link)); });
    module.def("known_target", &target_of);
    bind_fields(module);
    bind_scaling(module);
    bind_matrix(module);
    bind_views(module);
}

}  // namespace spamsvm::bindings
