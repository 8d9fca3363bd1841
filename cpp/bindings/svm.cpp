// spamsvm.svm._native. Each call borrows its buffers, then releases the GIL for the work.
#include <pybind11/pybind11.h>

#include "bindings/buffers.hpp"
#include "svm/linear.hpp"

namespace spamsvm::bindings {
namespace {

using namespace svm;

template <class T>
Span<T> span(const Borrowed<T>& array) {
    return {array.data(), array.size()};
}

template <class Work>
auto without_gil(const Work& work) {
    const py::gil_scoped_release release;
    return work();
}

// Runs Python's signal handlers now and then, so that Ctrl-C raises KeyboardInterrupt.
Interrupt on_signals() {
    return Interrupt([] {
        const py::gil_scoped_acquire acquire;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    });
}

// The buffers of a solvers.Rows.
struct BorrowedRows {
    explicit BorrowedRows(const py::tuple& rows)
        : offsets(rows[0], "offsets"),
          indices(rows[1], "indices"),
          values(rows[2], "values"),
          columns(static_cast<std::size_t>(rows[3].cast<std::int64_t>())) {}

    Rows checked() const { return {span(offsets), span(indices), span(values), columns}; }

    Borrowed<std::int64_t> offsets;
    Borrowed<std::int32_t> indices;
    Borrowed<float> values;
    std::size_t columns;
};

struct BorrowedLabels {
    BorrowedLabels(const py::buffer& sign_buffer, const py::buffer& cost_buffer)
        : signs(sign_buffer, "signs"), costs(cost_buffer, "costs") {}

    Labels view() const { return {span(signs), span(costs)}; }

    Borrowed<std::int8_t> signs;
    Borrowed<double> costs;
};

Loss loss_named(const std::string& name) {
    if (name == "hinge") return Loss::hinge;
    require(name == "squared_hinge", "loss must be 'hinge' or 'squared_hinge'");
    return Loss::squared_hinge;
}

template <class Weight>
py::tuple call_fit_linear(const py::tuple& rows, const py::buffer& signs, const py::buffer& costs,
                          const std::string& loss, double tolerance, std::size_t max_passes,
                          std::uint64_t seed, double bias_scale, const py::buffer& start,
                          const py::buffer& start_weights, double start_bias) {
    const BorrowedRows matrix(rows);
    const BorrowedLabels labels(signs, costs);
    const Borrowed<double> coefficients(start, "start");
    const Borrowed<float> weights(start_weights, "start_weights");
    const LinearSettings settings{loss_named(loss), tolerance, max_passes, seed, bias_scale};
    Interrupt interrupt = on_signals();
    const auto fit = without_gil([&] {
        return fit_linear<Weight>(matrix.checked(), labels.view(), settings,
                                  {span(coefficients), span(weights), start_bias}, interrupt);
    });
    return py::make_tuple(to_memoryview(fit.weights), fit.bias, to_memoryview(fit.coefficients),
                          fit.converged, fit.passes);
}

template <class Weight>
py::object call_linear_scores(const py::tuple& rows, const py::buffer& weights, double bias) {
    const BorrowedRows matrix(rows);
    const Borrowed<Weight> borrowed(weights, "weights");
    return to_memoryview(
        without_gil([&] { return linear_scores(matrix.checked(), span(borrowed), bias); }));
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.doc() = "The C++ solvers. spamsvm.svm.solvers is their documented front.";
    module.def("fit_linear_float32", &call_fit_linear<float>);
    module.def("fit_linear_float64", &call_fit_linear<double>);
    module.def("linear_scores_float32", &call_linear_scores<float>);
    module.def("linear_scores_float64", &call_linear_scores<double>);
}

}  // namespace spamsvm::bindings
