#include <pybind11/stl.h>

#include <list>

#include "bindings/svm.hpp"
#include "svm/linear/linear.hpp"
#include "svm/linear/one_against_rest.hpp"
#include "svm/linear/shared_slack.hpp"

namespace spamsvm::bindings {
namespace {

using namespace svm;

Loss loss_named(const std::string& name) {
    if (name == "hinge") return Loss::hinge;
    require(name == "squared_hinge", "loss must be 'hinge' or 'squared_hinge'");
    return Loss::squared_hinge;
}

using SettingFields = std::tuple<std::string, double, std::size_t, std::uint64_t, double, bool>;

LinearSettings to_settings(const SettingFields& fields) {
    const auto& [loss, tolerance, max_passes, seed, bias_scale, primal] = fields;
    return {loss_named(loss), tolerance, max_passes, seed, bias_scale, primal};
}

// The buffers of a solvers.LinearStart.
struct BorrowedStart {
    explicit BorrowedStart(const py::tuple& start)
        : coefficients(start[0], "start"),
          weights(start[1], "start_weights"),
          bias(start[2].cast<double>()) {}

    LinearStart view() const { return {span(coefficients), span(weights), bias}; }

    Borrowed<double> coefficients;
    Borrowed<float> weights;
    double bias;
};

// It takes the fit by value, so that each of many is freed as soon as it is copied.
template <class Weight>
py::tuple to_fields(LinearFit<Weight> fit) {
    return py::make_tuple(to_memoryview(fit.weights), fit.bias, to_memoryview(fit.coefficients),
                          fit.converged, fit.passes);
}

template <class Weight>
py::tuple call_fit_linear(const py::tuple& rows, const py::buffer& signs, const py::buffer& costs,
                          const SettingFields& settings, const py::tuple& start) {
    const BorrowedRows matrix(rows);
    const BorrowedLabels labels(signs, costs);
    const BorrowedStart from(start);
    Interrupt interrupt = on_signals();
    return to_fields(without_gil([&] {
        return fit_linear<Weight>(matrix.checked(), labels.view(), to_settings(settings),
                                  from.view(), interrupt);
    }));
}

// `wanted` has the class, its factor and the start of each machine.
template <class Weight>
py::list call_one_against_rest(
    const py::tuple& rows, const py::buffer& numbers, std::size_t count, const py::buffer& costs,
    const std::vector<std::tuple<std::size_t, double, py::tuple>>& wanted,
    const SettingFields& settings, std::size_t threads) {
    const BorrowedRows matrix(rows);
    const BorrowedClasses classes(numbers, costs);
    std::list<BorrowedStart> starts;
    std::vector<AgainstRest> machines;
    for (const auto& [own_class, factor, start] : wanted) {
        require(own_class < count, "a machine was asked for a class that does not exist");
        machines.push_back({own_class, factor, starts.emplace_back(start).view()});
    }
    Interrupt interrupt = on_signals();
    auto fits = without_gil([&] {
        return fit_one_against_rest<Weight>(matrix.checked(), classes.view(count), machines,
                                            to_settings(settings), threads, interrupt);
    });
    py::list results;
    for (LinearFit<Weight>& fit : fits) results.append(to_fields(std::move(fit)));
    return results;
}

py::tuple call_shared_slack(const py::tuple& rows, const py::buffer& loss_buffer,
                            const py::buffer& example_buffer, const py::buffer& start_buffer,
                            double goal, std::size_t max_passes) {
    const BorrowedRows matrix(rows);
    const Borrowed<double> losses(loss_buffer, "losses"), start(start_buffer, "start");
    const Borrowed<std::int32_t> examples(example_buffer, "examples");
    Interrupt interrupt = on_signals();
    const SharedSlackFit fit = without_gil([&] {
        return fit_shared_slack({matrix.checked(), span(losses), span(examples), span(start)}, goal,
                                max_passes, interrupt);
    });
    return py::make_tuple(to_memoryview(fit.weights), to_memoryview(fit.coefficients));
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
    module.def("fit_one_against_rest_float32", &call_one_against_rest<float>);
    module.def("fit_one_against_rest_float64", &call_one_against_rest<double>);
    module.def("fit_shared_slack", &call_shared_slack);
    module.def("linear_scores_float32", &call_linear_scores<float>);
    module.def("linear_scores_float64", &call_linear_scores<double>);
}

}  // namespace spamsvm::bindings
