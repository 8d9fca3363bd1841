// The bytes of a ColumnIndex. They are the same in memory and in a model file: little-endian, a
// Header, then the sections that Layout lists, each at a multiple of 64 bytes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spamsvm::svm::index_format {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the index is read in place");

constexpr std::uint32_t magic = 0x58444953;  // "SIDX"
constexpr std::uint32_t version = 1;

struct Header {
    std::uint32_t magic, version;
    std::uint32_t rows, words, dense_columns, sparse_columns, postings;
};

// A set of 32 neighbouring columns. Members are numbered in column order, from word to word.
struct Members {
    std::uint32_t bits;
    std::uint32_t before;  // the number of members in earlier words

    bool has(std::size_t column) const { return bits & bit(column); }
    std::size_t number(std::size_t column) const {
        return before + count(bits & (bit(column) - 1));
    }

    static std::uint32_t bit(std::size_t column) { return 1u << column % 32; }
    static std::uint32_t count(std::uint32_t bits) {
        return static_cast<std::uint32_t>(__builtin_popcount(bits));
    }
};

// Says where columns 32 w to 32 w + 31 are kept. A column that no row uses is in neither set.
struct Word {
    Members dense, sparse;
};

struct Posting {
    std::uint32_t row;
    float value;
};

// The dense block is cut into tiles of this many rows, whose sums fit the vector registers.
constexpr std::size_t tile_rows = 32;

constexpr std::size_t tile_count(std::size_t rows) { return (rows + tile_rows - 1) / tile_rows; }

// The offset of each section.
struct Layout {
    std::size_t norms;     // double[tiles * tile_rows]: |x|^2 of each row
    std::size_t words;     // Word[words]
    std::size_t starts;    // uint32[sparse_columns + 1]: each sparse column's first posting
    std::size_t postings;  // Posting[postings], by column and then by row
    std::size_t block;     // float[tiles][dense_columns][tile_rows]
    std::size_t end;

    // With fewer than 2^31 rows and 2^30 dense columns, nothing here overflows.
    explicit Layout(const Header& header) {
        const std::size_t padded_rows = tile_count(header.rows) * tile_rows;
        norms = aligned(sizeof(Header));
        words = aligned(norms + padded_rows * sizeof(double));
        starts = aligned(words + header.words * sizeof(Word));
        const std::size_t start_count = std::size_t{header.sparse_columns} + 1;
        postings = aligned(starts + start_count * sizeof(std::uint32_t));
        block = aligned(postings + header.postings * sizeof(Posting));
        end = block + padded_rows * header.dense_columns * sizeof(float);
    }

private:
    static std::size_t aligned(std::size_t offset) { return (offset + 63) / 64 * 64; }
};

}  // namespace spamsvm::svm::index_format
