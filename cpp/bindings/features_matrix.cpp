// spamsvm.features._native: packed vectors, the matrix of them, and the linear SVM on that.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/buffers.hpp"
#include "bindings/bytes.hpp"
#include "bindings/features_terms.hpp"
#include "bindings/signals.hpp"
#include "features/near_duplicates.hpp"
#include "features/packed_plane.hpp"
#include "svm/linear/in_place.hpp"

namespace spamsvm::bindings {
namespace {

using namespace features;

// Owns an array that is too large to copy, and lends it to a memoryview.
template <class T>
struct Loan {
    std::vector<T> values;

    static void bind(py::module_& module, const char* name) {
        py::class_<Loan>(module, name, py::buffer_protocol()).def_buffer([](Loan& self) {
            return py::buffer_info(self.values.data(),
                                   static_cast<py::ssize_t>(self.values.size()));
        });
    }
};

template <class T>
py::object lent(std::vector<T>& values) {
    if (values.empty()) return to_memoryview(values);
    return py::memoryview(py::cast(Loan<T>{std::move(values)}));
}

py::bytes pack(const py::bytes& vector) {
    thread_local Unpacked ids;
    ids.assign(ids_in(vector));
    return ids.packed();
}

py::bytes unpack(const py::bytes& packed) {
    thread_local Unpacked ids;
    ids.unpack(bytes_in(packed));
    return {reinterpret_cast<const char*>(ids.all().data()), ids.all().size() * sizeof(Id)};
}

py::tuple scaling_of(const Matrix& matrix, const py::buffer& signs) {
    const Borrowed<std::int8_t> borrowed(signs, "signs");
    Scaling scaling = without_gil([&] { return matrix.log_count_scaling(span(borrowed)); });
    return py::make_tuple(lent(scaling.scales), lent(scaling.prior));
}

py::tuple expanded(const Matrix& matrix, const py::buffer& scales) {
    const Borrowed<float> borrowed(scales, "scales");
    SparseRows rows = without_gil([&] { return matrix.expanded(span(borrowed)); });
    return py::make_tuple(to_memoryview(rows.offsets), lent(rows.columns), lent(rows.values));
}

py::object word_counts(const Matrix& matrix) {
    std::vector<std::int32_t> counts(matrix.rows());
    for (std::size_t i = 0; i < counts.size(); ++i)
        counts[i] = static_cast<std::int32_t>(size_of_view(matrix.row(i), View::words));
    return to_memoryview(counts);
}

using Wanted = std::optional<std::vector<std::size_t>>;  // rows; all of them by default

class ScaledRows {
public:
    ScaledRows(const Matrix& matrix, const py::buffer& scales, double bias_scale)
        : scales_(scales, "scales"), rows_(matrix, span(scales_)), bias_scale_(bias_scale) {}

    py::object scores(const py::buffer& weights, double bias) {
        const PackedPlane plane = plane_at(weights, bias);
        return to_memoryview(without_gil([&] { return scores_by(plane, std::nullopt); }));
    }

    // Returns the weights and the bias with each row added, times its coefficient.
    py::tuple with_rows(const py::buffer& coefficient_buffer, const py::buffer& weights,
                        double bias) {
        const Borrowed<double> coefficients(coefficient_buffer, "coefficients");
        svm::require(coefficients.size() == rows_.matrix().rows(), "each row needs a coefficient");
        PackedPlane plane = plane_at(weights, bias);
        for (std::size_t i = 0; i < coefficients.size(); ++i) plane.add(i, span(coefficients)[i]);
        std::vector<float> found = std::move(plane).plain_weights();
        return py::make_tuple(lent(found), plane.bias);
    }

    py::tuple fit(const py::buffer& sign_buffer, const py::buffer& cost_buffer, double tolerance,
                  std::size_t max_passes, const py::buffer& start_buffer, const py::buffer& weights,
                  double bias, const Wanted& wanted) {
        const Borrowed<std::int8_t> signs(sign_buffer, "signs");
        const Borrowed<double> costs(cost_buffer, "costs"), start(start_buffer, "start");
        const std::size_t rows = rows_.matrix().rows();
        svm::require(
            signs.size() == rows && costs.size() == rows && (!start.size() || start.size() == rows),
            "each row needs one sign, one cost and one start");
        const auto is_cost = [](double cost) { return cost >= 0 && std::isfinite(cost); };
        svm::require(std::all_of(costs.begin(), costs.end(), is_cost),
                     "the linear solver needs finite costs");
        svm::Interrupt interrupt = on_signals();
        const svm::LinearSettings settings{svm::Loss::hinge, tolerance, max_passes};
        svm::InPlaceSolver solver(plane_at(weights, bias), {span(signs), span(costs)}, settings,
                                  span(start), interrupt);
        const bool converged = without_gil([&] { return solver.solve(); });
        PackedPlane& plane = solver.plane();
        const std::vector<double> scores = without_gil([&] { return scores_by(plane, wanted); });
        std::vector<float> found = std::move(plane).plain_weights();
        return py::make_tuple(to_memoryview(solver.coefficients()), plane.bias, lent(found),
                              to_memoryview(scores), converged);
    }

private:
    PackedPlane plane_at(const py::buffer& weights, double bias) {
        return {rows_, span(Borrowed<float>(weights, "weights")), bias, bias_scale_};
    }

    std::vector<double> scores_by(const PackedPlane& plane, const Wanted& wanted) const {
        std::vector<double> scores(rows_.matrix().rows(), std::nan(""));
        for (std::size_t k = 0; k < (wanted ? wanted->size() : scores.size()); ++k) {
            const std::size_t i = wanted ? (*wanted)[k] : k;
            scores[i] = plane.score(i);
        }
        return scores;
    }

    Borrowed<float> scales_;
    RowReader rows_;
    double bias_scale_;
};

}  // namespace

void bind_matrix(py::module_& module) {
    using Released = py::call_guard<py::gil_scoped_release>;
    Loan<float>::bind(module, "Floats");
    Loan<std::int32_t>::bind(module, "Integers");
    module.def("pack", &pack);
    module.def("unpack", &unpack);
    py::class_<Matrix>(module, "Matrix")
        .def(py::init())
        .def("add_row",
             [](Matrix& self, const py::bytes& packed) { self.add_row(bytes_in(packed)); })
        .def("extend", &Matrix::extend, Released())
        .def("index", &Matrix::index, Released())
        .def("log_count_scaling", &scaling_of)
        .def("expanded", &expanded)
        .def("near_duplicate_groups",
             [](const Matrix& self) {
                 return to_memoryview(without_gil([&] { return near_duplicate_groups(self); }));
             })
        .def("word_counts", &word_counts);
    py::class_<ScaledRows>(module, "ScaledRows")
        .def(py::init<const Matrix&, const py::buffer&, double>(), py::keep_alive<1, 2>())
        .def("scores", &ScaledRows::scores)
        .def("with_rows", &ScaledRows::with_rows)
        .def("fit", &ScaledRows::fit);
}

}  // namespace spamsvm::bindings
