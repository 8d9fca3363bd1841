// spamsvm.features._native: the terms that mail is sorted into folders by.
#include "bindings/features_terms.hpp"

#include <pybind11/stl.h>

#include <optional>

#include "bindings/buffers.hpp"
#include "features/sparse_weights.hpp"
#include "features/terms.hpp"

namespace spamsvm::bindings {
namespace {

using namespace features;

std::vector<Span<Id>> spans_of(const std::vector<py::bytes>& letters) {
    std::vector<Span<Id>> spans;
    for (const py::bytes& letter : letters) spans.push_back(ids_in(letter));
    return spans;
}

py::bytes terms(std::string_view subject, std::string_view text,
                std::vector<std::string_view> senders, std::vector<std::string_view> recipients,
                const std::optional<py::dict>& names_out) {
    Names names;
    const std::vector<Id> ids = terms_of({subject, text, std::move(senders), std::move(recipients)},
                                         names_out ? &names : nullptr);
    for (const auto& [id, name] : names) (*names_out)[py::int_(id)] = py::bytes(name);
    return {reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(Id)};
}

py::tuple learn_terms(const std::vector<py::bytes>& letters) {
    const std::vector<Span<Id>> spans = spans_of(letters);
    std::vector<Id> all;
    for (const Span<Id> ids : spans) all.insert(all.end(), ids.begin(), ids.end());
    Vocabulary vocabulary = Vocabulary().with(all);
    py::object idf = to_memoryview(inverse_frequencies(vocabulary, spans));
    return py::make_tuple(std::move(vocabulary), idf);
}

py::tuple term_rows(const Vocabulary& vocabulary, const py::buffer& idf,
                    const std::vector<py::bytes>& letters) {
    const TermRows rows =
        weighted_rows(vocabulary, span(Borrowed<float>(idf, "idf")), spans_of(letters));
    return py::make_tuple(to_memoryview(rows.offsets), to_memoryview(rows.columns),
                          to_memoryview(rows.values), to_memoryview(rows.familiarity));
}

py::tuple largest_weights(const py::buffer& buffer, std::size_t most) {
    const Borrowed<float> weights(buffer, "weights");
    const std::vector<std::int32_t> columns = largest_columns(span(weights), most);
    std::vector<float> kept;
    for (const std::int32_t column : columns) kept.push_back(weights.data()[column]);
    return py::make_tuple(to_memoryview(columns), to_memoryview(kept));
}

}  // namespace

void bind_terms(py::module_& module) {
    module.def("terms", &terms);
    module.def("learn_terms", &learn_terms);
    module.def("term_rows", &term_rows);
    module.def("largest_weights", &largest_weights);
}

}  // namespace spamsvm::bindings
