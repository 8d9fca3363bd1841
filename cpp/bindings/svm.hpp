// What the solvers' bindings share. Each call borrows its buffers, then releases the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include "bindings/buffers.hpp"
#include "svm/interrupt.hpp"
#include "svm/rows.hpp"

namespace spamsvm::bindings {

void bind_linear(py::module_& module);
void bind_kernel(py::module_& module);

// Runs Python's signal handlers now and then, so that Ctrl-C raises KeyboardInterrupt.
inline svm::Interrupt on_signals() {
    return svm::Interrupt([] {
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

    svm::Rows checked() const { return {span(offsets), span(indices), span(values), columns}; }

    Borrowed<std::int64_t> offsets;
    Borrowed<std::int32_t> indices;
    Borrowed<float> values;
    std::size_t columns;
};

struct BorrowedLabels {
    BorrowedLabels(const py::buffer& sign_buffer, const py::buffer& cost_buffer)
        : signs(sign_buffer, "signs"), costs(cost_buffer, "costs") {}

    svm::Labels view() const { return {span(signs), span(costs)}; }

    Borrowed<std::int8_t> signs;
    Borrowed<double> costs;
};

}  // namespace spamsvm::bindings
