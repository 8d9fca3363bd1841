#include <pybind11/stl.h>

#include <mutex>

#include "bindings/svm.hpp"
#include "svm/kernel/prediction.hpp"
#include "svm/smo/classifier.hpp"
#include "svm/smo/dual.hpp"
#include "svm/smo/one_against_one.hpp"

namespace spamsvm::bindings {
namespace {

using namespace svm;

// A solvers.Kernel.
using KernelFields = std::tuple<std::string, double, int, double>;

Kernel::Kind kind_named(const std::string& name) {
    if (name == "linear") return Kernel::Kind::linear;
    if (name == "poly") return Kernel::Kind::polynomial;
    if (name == "rbf") return Kernel::Kind::rbf;
    require(name == "sigmoid", "the kernel must be 'linear', 'poly', 'rbf' or 'sigmoid'");
    return Kernel::Kind::sigmoid;
}

Kernel to_kernel(const KernelFields& fields) {
    const auto& [name, gamma, degree, coef0] = fields;
    return {kind_named(name), gamma, degree, coef0};
}

// Keeps the rows alive, and makes fits from several Python threads take turns.
class SharedDots {
public:
    SharedDots(const py::tuple& rows, double cache_megabytes, std::size_t threads)
        : rows_(rows),
          groups_(without_gil([&] { return RowGroups(rows_.checked()); })),
          source_(groups_, {0}, to_bytes(cache_megabytes), threads) {}

    py::tuple fit(const KernelFields& kernel, const py::buffer& signs, const py::buffer& costs,
                  std::optional<double> nu, double tolerance, std::size_t max_iterations,
                  const py::buffer& start) {
        const BorrowedLabels labels(signs, costs);
        const Borrowed<double> coefficients(start, "start");
        const auto fit = in_turn<KernelFit>([&](Interrupt& interrupt) {
            return fit_kernel(source_, to_kernel(kernel), labels.view(),
                              {nu, {tolerance, max_iterations}}, span(coefficients), interrupt);
        });
        return py::make_tuple(to_memoryview(fit.coefficients), fit.bias, to_memoryview(fit.scores),
                              fit.margin, fit.duality_gap, fit.converged, fit.iterations);
    }

    // `fields` is an extension_solvers.Dual.
    py::tuple solve(const KernelFields& kernel, const py::tuple& fields, double tolerance,
                    std::size_t max_iterations) {
        const Borrowed<double> linear(fields[0], "linear"), lower(fields[1], "lower"),
            upper(fields[2], "upper"), start(fields[4], "start");
        const Borrowed<std::int8_t> groups(fields[3], "groups");
        const Dual dual{span(linear), span(lower), span(upper), span(groups), span(start)};
        const auto fit = in_turn<DualFit>([&](Interrupt& interrupt) {
            return solve_dual(source_, to_kernel(kernel), dual, {tolerance, max_iterations},
                              interrupt);
        });
        return py::make_tuple(to_memoryview(fit.coefficients), to_memoryview(fit.gradient),
                              py::make_tuple(fit.levels[0], fit.levels[1]), fit.converged,
                              fit.iterations);
    }

private:
    template <class Fit, class Work>
    Fit in_turn(const Work& work) {
        return without_gil([&] {
            Interrupt interrupt = on_signals();
            std::unique_lock turn(mutex_, std::defer_lock);
            while (!turn.try_lock_for(std::chrono::milliseconds(50))) interrupt.poll();
            return work(interrupt);
        });
    }

    BorrowedRows rows_;
    RowGroups groups_;
    KernelSource source_;
    std::timed_mutex mutex_;
};

py::tuple call_one_against_one(const py::tuple& rows, const KernelFields& kernel,
                               const py::buffer& numbers, std::size_t count,
                               const py::buffer& costs, std::optional<double> nu, double tolerance,
                               std::size_t max_iterations, const py::buffer& start,
                               double cache_megabytes, std::size_t threads) {
    const BorrowedRows matrix(rows);
    const BorrowedClasses classes(numbers, costs);
    const Borrowed<double> coefficients(start, "start");
    Interrupt interrupt = on_signals();
    const PairFits fits = without_gil([&] {
        return fit_one_against_one(matrix.checked(), classes.view(count), to_kernel(kernel),
                                   {nu, {tolerance, max_iterations}}, span(coefficients),
                                   {to_bytes(cache_megabytes), threads}, interrupt);
    });
    py::list machines;
    for (const KernelFit& fit : fits.machines) {
        machines.append(
            py::make_tuple(fit.bias, fit.margin, fit.duality_gap, fit.converged, fit.iterations));
    }
    return py::make_tuple(to_memoryview(fits.coefficients), machines);
}

py::bytes call_index_support(const py::tuple& rows, const py::buffer& coefficients) {
    const BorrowedRows matrix(rows);
    const Borrowed<double> borrowed(coefficients, "coefficients");
    const Pages<std::byte> index = without_gil([&] {
        Interrupt interrupt = on_signals();
        return index_support(matrix.checked(), span(borrowed), interrupt);
    });
    return {reinterpret_cast<const char*>(index.view().data()), index.size()};
}

class BorrowedIndex {
public:
    BorrowedIndex(const py::buffer& buffer, std::size_t threads)
        : bytes_(buffer, "the index"),
          index_({reinterpret_cast<const std::byte*>(bytes_.data()), bytes_.size()}),
          threads_(threads) {}

    std::size_t size() const { return index_.size(); }

    py::object scores(const py::tuple& rows, const KernelFields& kernel,
                      const py::buffer& coefficients, double bias, double slack) const {
        const BorrowedRows queries(rows);
        const Borrowed<double> borrowed(coefficients, "coefficients");
        return to_memoryview(without_gil([&] {
            Interrupt interrupt = on_signals();
            return kernel_scores(index_, queries.checked(), to_kernel(kernel), span(borrowed), bias,
                                 threads_, interrupt, slack);
        }));
    }

    py::object values(const py::tuple& rows, const KernelFields& kernel) const {
        const BorrowedRows queries(rows);
        return to_memoryview(without_gil([&] {
            Interrupt interrupt = on_signals();
            return kernel_values(index_, queries.checked(), to_kernel(kernel), threads_, interrupt);
        }));
    }

private:
    Borrowed<std::uint8_t> bytes_;
    ColumnIndex index_;
    std::size_t threads_;
};

}  // namespace

void bind_kernel(py::module_& module) {
    py::class_<SharedDots>(module, "DotProducts")
        .def(py::init<const py::tuple&, double, std::size_t>())
        .def("fit", &SharedDots::fit)
        .def("solve_dual", &SharedDots::solve);
    module.def("fit_one_against_one", &call_one_against_one);
    module.def("index_support", &call_index_support);
    py::class_<BorrowedIndex>(module, "SupportIndex")
        .def(py::init<const py::buffer&, std::size_t>())
        .def("size", &BorrowedIndex::size)
        .def("scores", &BorrowedIndex::scores)
        .def("kernel_values", &BorrowedIndex::values);
}

}  // namespace spamsvm::bindings
