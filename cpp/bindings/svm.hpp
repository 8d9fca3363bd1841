// What the solvers' bindings share. Each call borrows its buffers, then releases the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include <numeric>
#include <optional>
#include <vector>

#include "bindings/buffers.hpp"
#include "bindings/signals.hpp"
#include "svm/core/rows.hpp"

namespace spamsvm::bindings {

void bind_linear(py::module_& module);
void bind_kernel(py::module_& module);

// The buffers of a solvers.Rows or a solvers.DenseRows.
class BorrowedRows {
public:
    explicit BorrowedRows(const py::tuple& rows)
        : values_(rows[rows.size() - 2], "values"),
          columns_(static_cast<std::size_t>(rows[rows.size() - 1].cast<std::int64_t>())) {
        if (rows.size() > 2) {
            offsets_.emplace(rows[0], "offsets");
            indices_.emplace(rows[1], "indices");
        } else {
            svm::require(columns_ <= std::min<std::size_t>(values_.size(), INT32_MAX),
                         "the values must fill whole rows");
            every_column_.resize(columns_);
            std::iota(every_column_.begin(), every_column_.end(), 0);
        }
    }

    svm::Rows checked() const {
        if (!offsets_) return {span(values_), every_column_};
        return {span(*offsets_), span(*indices_), span(values_), columns_};
    }

private:
    Borrowed<float> values_;
    std::size_t columns_;
    std::optional<Borrowed<std::int64_t>> offsets_;
    std::optional<Borrowed<std::int32_t>> indices_;
    std::vector<std::int32_t> every_column_;
};

struct BorrowedClasses {
    BorrowedClasses(const py::buffer& class_buffer, const py::buffer& cost_buffer)
        : numbers(class_buffer, "classes"), costs(cost_buffer, "costs") {}

    svm::Classes view(std::size_t count) const { return {span(numbers), count, span(costs)}; }

    Borrowed<std::int32_t> numbers;
    Borrowed<double> costs;
};

struct BorrowedLabels {
    BorrowedLabels(const py::buffer& sign_buffer, const py::buffer& cost_buffer)
        : signs(sign_buffer, "signs"), costs(cost_buffer, "costs") {}

    svm::Labels view() const { return {span(signs), span(costs)}; }

    Borrowed<std::int8_t> signs;
    Borrowed<double> costs;
};

}  // namespace spamsvm::bindings
