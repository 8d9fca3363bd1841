#pragma once

#include "svm/index/column_index.hpp"
#include "svm/index/index_builder.hpp"

namespace spamsvm::svm {

// A ColumnIndex together with its bytes.
class OwnedIndex : public ColumnIndex {
public:
    OwnedIndex(Span<Row> rows, std::size_t threads, Interrupt& interrupt)
        : OwnedIndex(build_index(rows, threads, interrupt)) {}

private:
    explicit OwnedIndex(Pages<std::byte> bytes)
        : ColumnIndex(bytes.view()), bytes_(std::move(bytes)) {}

    Pages<std::byte> bytes_;
};

}  // namespace spamsvm::svm
