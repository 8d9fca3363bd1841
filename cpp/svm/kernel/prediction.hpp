// A fitted kernel machine on new rows, from a ColumnIndex of its support vectors.
#pragma once

#include <vector>

#include "svm/core/interrupt.hpp"
#include "svm/core/pages.hpp"
#include "svm/index/column_index.hpp"
#include "svm/kernel/kernel.hpp"

namespace spamsvm::svm {

// The bytes of the index of the rows whose coefficient is not 0, in their order.
Pages<std::byte> index_support(const Rows& rows, Span<double> coefficients, Interrupt& interrupt);

// f(x) for each query, given one coefficient for each support vector. Wide dense rows are
// multiplied in float32 where that should move f(x) by less than `slack`.
std::vector<double> kernel_scores(const ColumnIndex& support, const Rows& queries,
                                  const Kernel& kernel, Span<double> coefficients, double bias,
                                  std::size_t threads, Interrupt& interrupt, double slack = 0);

// K(query, support vector): all those of the first query, then of the second, and so on.
std::vector<double> kernel_values(const ColumnIndex& support, const Rows& queries,
                                  const Kernel& kernel, std::size_t threads, Interrupt& interrupt);

}  // namespace spamsvm::svm
