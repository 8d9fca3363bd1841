#pragma once

#include <cstddef>

#include "svm/interrupt.hpp"
#include "svm/pages.hpp"
#include "svm/rows.hpp"

namespace spamsvm::svm {

// The bytes of a ColumnIndex over these rows.
Pages<std::byte> build_index(Span<Row> rows, std::size_t threads, Interrupt& interrupt);

}  // namespace spamsvm::svm
