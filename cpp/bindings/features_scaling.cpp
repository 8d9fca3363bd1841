// spamsvm.features._native: the vocabulary.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/buffers.hpp"
#include "bindings/features_terms.hpp"
#include "features/projection.hpp"
#include "features/sparse_weights.hpp"

namespace spamsvm::bindings {
namespace {

using namespace features;

py::object project_all(const Vocabulary& vocabulary, const std::vector<py::bytes>& vectors,
                       const py::buffer& scale_buffer, const py::buffer& weight_buffer) {
    const Borrowed<float> scales(scale_buffer, "scales"), weights(weight_buffer, "weights");
    std::vector<Span<Id>> rows;
    for (const py::bytes& vector : vectors) rows.push_back(ids_in(vector));
    return to_memoryview(without_gil([&] {
        std::vector<double> products;
        for (const Span<Id> ids : rows)
            products.push_back(project(ids, vocabulary, span(scales), span(weights)));
        return products;
    }));
}

py::object values_of_vector(const Vocabulary& vocabulary, const py::bytes& vector,
                            const py::buffer& scales) {
    return to_memoryview(
        values_of(ids_in(vector), vocabulary, span(Borrowed<float>(scales, "scales"))));
}

double project_sparse(const Vocabulary& vocabulary, const py::bytes& vector,
                      const py::buffer& scale_buffer, const py::buffer& id_buffer,
                      const py::buffer& weight_buffer) {
    const Borrowed<float> scales(scale_buffer, "scales"), weights(weight_buffer, "weights");
    const Borrowed<Id> weighted(id_buffer, "ids");
    const Span<Id> ids = ids_in(vector);
    return sparse_dot(ids, values_of(ids, vocabulary, span(scales)), span(weighted), span(weights));
}

py::tuple differences_of(const Vocabulary& vocabulary, const py::buffer& before,
                         const py::buffer& after, const py::buffer& scales, std::size_t most) {
    const SparseWeights difference = largest_differences(
        vocabulary, span(Borrowed<float>(before, "before")), span(Borrowed<float>(after, "after")),
        span(Borrowed<float>(scales, "scales")), most);
    return py::make_tuple(to_memoryview(difference.ids), to_memoryview(difference.weights));
}

void bind_vocabulary(py::module_& module) {
    py::class_<Vocabulary>(module, "Vocabulary")
        .def(py::init([](const py::buffer& bitmap) {
            const Borrowed<std::uint8_t> bytes(bitmap, "bitmap");
            return Vocabulary({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        }))
        .def("__len__", &Vocabulary::size)
        .def("column", &Vocabulary::column)
        .def("project", &project_all)
        .def("values_of", &values_of_vector)
        .def("project_sparse", &project_sparse)
        .def("largest_differences", &differences_of)
        .def("bitmap", [](const Vocabulary& self) { return py::bytes(self.bitmap()); })
        .def("spread", [](const Vocabulary& self, const Vocabulary& other, const py::buffer& values,
                          float others) {
            return to_memoryview(
                self.spread(other, span(Borrowed<float>(values, "values")), others));
        });
}

}  // namespace

void bind_scaling(py::module_& module) {
    module.attr("UNSEEN_SCALE") = unseen_scale;
    module.attr("PRIOR_STRENGTH") = prior_strength;
    bind_vocabulary(module);
    bind_terms(module);
}

}  // namespace spamsvm::bindings
