// spamsvm.features._native: the vocabulary and the matrix.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/buffers.hpp"
#include "bindings/features_terms.hpp"
#include "features/matrix.hpp"
#include "features/near_duplicates.hpp"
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

// Lends one of a matrix's arrays to Python without a copy, and keeps the matrix alive meanwhile.
struct Loan {
    py::object owner;
    const void* data;
    py::ssize_t size, item_size;
    std::string format;

    py::buffer_info info() const {
        return {const_cast<void*>(data), item_size, format, size, /*readonly=*/true};
    }
};

template <class Shown, class T>
py::memoryview lend(const py::object& owner, Span<T> array) {
    static constexpr T nothing{};
    return py::memoryview(py::cast(Loan{owner, array.empty() ? &nothing : array.data(),
                                        static_cast<py::ssize_t>(array.size()), sizeof(Shown),
                                        py::format_descriptor<Shown>::format()}));
}

py::tuple arrays_of(const py::object& owner) {
    const auto& matrix = owner.cast<const Matrix&>();
    return py::make_tuple(lend<std::int64_t>(owner, matrix.offsets()),
                          lend<std::int32_t>(owner, matrix.columns()),
                          lend<float>(owner, matrix.values()));
}

py::object word_counts(const Matrix& matrix) {
    std::vector<std::int32_t> counts(matrix.rows());
    for (std::size_t i = 0; i < counts.size(); ++i) {
        counts[i] = static_cast<std::int32_t>(matrix.columns(i, View::words).size());
    }
    return to_memoryview(std::move(counts));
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

void bind_matrix(py::module_& module) {
    using Released = py::call_guard<py::gil_scoped_release>;
    py::class_<Loan>(module, "Loan", py::buffer_protocol()).def_buffer(&Loan::info);
    py::class_<Matrix>(module, "Matrix")
        .def(py::init<std::size_t>())
        .def("add_row", [](Matrix& self, const py::bytes& vector) { self.add_row(ids_in(vector)); })
        .def("extend", &Matrix::extend, Released())
        .def("index", &Matrix::index, Released())
        .def("log_count_scaling",
             [](const Matrix& self, const py::buffer& signs) {
                 const Borrowed<std::int8_t> borrowed(signs, "signs");
                 const auto scaling =
                     without_gil([&] { return self.log_count_scaling(span(borrowed)); });
                 return py::make_tuple(to_memoryview(scaling.scales), to_memoryview(scaling.prior));
             })
        .def("set_scaled_values",
             [](Matrix& self, const py::buffer& scales) {
                 const Borrowed<float> borrowed(scales, "scales");
                 without_gil([&] { self.set_scaled_values(span(borrowed)); });
             })
        .def("set_binary_values", &Matrix::set_binary_values, Released())
        .def("near_duplicate_groups",
             [](const Matrix& self) {
                 return to_memoryview(without_gil([&] { return near_duplicate_groups(self); }));
             })
        .def("word_counts", &word_counts)
        .def("arrays", &arrays_of);
}

}  // namespace

void bind_scaling(py::module_& module) {
    module.attr("UNSEEN_SCALE") = unseen_scale;
    bind_vocabulary(module);
    bind_matrix(module);
    bind_terms(module);
}

}  // namespace spamsvm::bindings
