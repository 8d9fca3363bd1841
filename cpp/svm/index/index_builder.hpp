#pragma once

#include <cstddef>

#include "svm/core/interrupt.hpp"
#include "svm/core/pages.hpp"
#include "svm/core/rows.hpp"

namespace spamsvm::svm {

// The bytes of a ColumnIndex over these rows.
Pages<std::byte> build_index(Span<Row> rows, std::size_t threads, Interrupt& interrupt);

}  // namespace spamsvm::svm
