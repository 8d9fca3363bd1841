#include "bindings/svm.hpp"
#include "svm/linear.hpp"

namespace spamsvm::bindings {
namespace {

using namespace svm;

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

void bind_linear(py::module_& module) {
    module.def("fit_linear_float32", &call_fit_linear<float>);
    module.def("fit_linear_float64", &call_fit_linear<double>);
    module.def("linear_scores_float32", &call_linear_scores<float>);
    module.def("linear_scores_float64", &call_linear_scores<double>);
}

}  // namespace spamsvm::bindings
