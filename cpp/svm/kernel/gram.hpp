// The Gram matrix x_i.x_j of a machine's training rows, which come in blocks.
//
// With several classes a block is a class, and each pair of classes has a machine. The products
// within a class are the same in all of its machines, so the block keeps them for one another.
#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "svm/core/rows.hpp"
#include "svm/core/simd.hpp"
#include "svm/kernel/row_cache.hpp"

namespace spamsvm::svm {

// Index is OwnedIndex or DenseIndex. Any number of threads may use a block at once.
template <class Index>
class Block {
public:
    using Value = typename Index::Value;

    // Borrows the rows, and keeps up to `shared_bytes` of their products with one another.
    Block(Span<Row> its_rows, Index its_index, std::size_t shared_bytes)
        : rows(its_rows), index(std::move(its_index)) {
        if (shared_bytes > 0) shared_.emplace(rows.size(), index.padded_size(), shared_bytes);
    }

    // If the products of this row with the block are kept, copies them to `result`.
    bool recall(std::size_t row, Value* result) {
        if (!shared_) return false;
        const std::lock_guard lock(mutex_);
        if (!shared_->holds(row)) return false;
        std::copy_n(shared_->get(row), index.padded_size(), result);
        return true;
    }

    void keep(std::size_t row, const Value* products) {
        if (!shared_) return;
        const std::lock_guard lock(mutex_);
        if (!shared_->holds(row)) std::copy_n(products, index.padded_size(), shared_->add(row));
    }

    const Span<Row> rows;
    const Index index;

private:
    std::optional<RowCache<Value>> shared_;
    std::mutex mutex_;
};

template <class Index>
class Gram {
public:
    using Value = typename Index::Value;

    // Borrows the blocks. Rows are numbered through them, in this order.
    explicit Gram(std::vector<Block<Index>*> blocks) : blocks_(std::move(blocks)) {
        for (const Block<Index>* block : blocks_) {
            const Span<double> norms = block->index.squared_norms();
            norms_.resize(rows_.size());  // A block overwrites the padding of the one before.
            norms_.insert(norms_.end(), norms.begin(), norms.end());
            rows_.insert(rows_.end(), block->rows.begin(), block->rows.end());
        }
        // Room for the padding of any block, which may reach beyond that of a short last one.
        if (blocks_.size() > 1) norms_.resize(padded(rows_.size() + most_padding));
    }

    std::size_t size() const { return rows_.size(); }
    std::size_t padded_size() const { return norms_.size(); }
    Span<double> squared_norms() const { return norms_; }
    Row operator[](std::size_t i) const { return rows_[i]; }

    // Writes padded_size() products for row wanted[k] to results[k]; the padding is zeros.
    // `options` are those of Index::multiply.
    template <class... Options>
    void multiply(Span<std::size_t> wanted, Span<Value*> results, Options... options) const {
        std::size_t first = 0;
        for (Block<Index>* block : blocks_) {
            const auto within = [&](std::size_t i) {
                return i >= first && i < first + block->rows.size();
            };
            std::vector<Row> queries;
            std::vector<Value*> targets;
            for (std::size_t k = 0; k < wanted.size(); ++k) {
                const std::size_t i = wanted[k];
                if (within(i) && block->recall(i - first, results[k] + first)) continue;
                queries.push_back(rows_[i]);
                targets.push_back(results[k] + first);
            }
            block->index.multiply(queries, targets, options...);
            for (std::size_t k = 0; k < wanted.size(); ++k) {
                if (within(wanted[k])) block->keep(wanted[k] - first, results[k] + first);
            }
            first += block->rows.size();
        }
        for (Value* result : results) std::fill(result + size(), result + padded_size(), Value{0});
    }

private:
    static constexpr std::size_t most_padding = 32;

    std::vector<Block<Index>*> blocks_;
    std::vector<Row> rows_;
    std::vector<double> norms_;
};

}  // namespace spamsvm::svm
