// spamsvm.features._native: tokenising.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "features/message.hpp"
#include "html/page.hpp"
#include "text/folding.hpp"

namespace spamsvm::bindings {

namespace py = pybind11;

void bind_scaling(py::module_& module);

namespace {

using namespace features;

std::vector<Id> ids_of(const Message& message, bool keywords, bool in_order, Names* names) {
    const py::gil_scoped_release release;
    thread_local FeatureSet features;
    features.start(names);
    (keywords ? add_keywords : add_views)(features, message);
    return features.take(in_order);
}

// The views into Python's bytes stay valid because the caller's lists hold those for the call.
py::bytes extract(std::string_view subject, std::vector<Field> fields, std::vector<Body> shown,
                  std::vector<std::string_view> passed_over, std::vector<Fact> facts, bool keywords,
                  bool in_order, std::optional<py::dict> names_out) {
    const Message message{subject, std::move(fields), std::move(shown), std::move(passed_over),
                          std::move(facts)};
    Names names;
    const std::vector<Id> ids = ids_of(message, keywords, in_order, names_out ? &names : nullptr);
    for (const auto& [id, name] : names) (*names_out)[py::int_(id)] = py::bytes(name);
    return {reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(Id)};
}

py::bytes fold(std::string_view utf8) {
    text::Disguises ignored;
    return text::to_utf8(text::fold(utf8, ignored));
}

py::bytes visible_text(std::string_view source) {
    return html::render(source, [](const html::Token&) {}).text;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.doc() = "Tokenising and scaling in C++. The modules of spamsvm.features are its front.";
    module.attr("HASH_BITS") = hash_bits;
    module.attr("ID_COUNT") = id_count;
    module.def("extract", &extract);
    module.def("fold", &fold);
    module.def("visible_text", &visible_text);
    bind_scaling(module);
}

}  // namespace spamsvm::bindings
