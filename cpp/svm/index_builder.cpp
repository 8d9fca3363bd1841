#include "svm/index_builder.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "svm/index_format.hpp"
#include "svm/simd.hpp"

namespace spamsvm::svm {
namespace {

using namespace index_format;

// A posting takes about as long to add as this many entries of the dense block, so a column goes
// to the block if one row in this many uses it.
constexpr std::size_t dense_ratio = 6;

std::uint32_t narrow(std::size_t count) {
    require(count <= std::numeric_limits<std::uint32_t>::max(), "the data has too many entries");
    return static_cast<std::uint32_t>(count);
}

// Calls visit(row, column, value) for every entry.
template <class Visit>
void for_each_entry(Span<Row> rows, Interrupt& interrupt, const Visit& visit) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (i % 256 == 0) interrupt.poll();
        const Row row = rows[i];
        vectorised([&]() SPAMSVM_INLINE {
            for (std::size_t k = 0; k < row.size; ++k) visit(i, row.column(k), row.values[k]);
        });
    }
}

// The columns in use, and how many rows use each. Hashed features leave most columns unused.
struct Census {
    std::vector<Members> used;
    std::vector<std::uint32_t> counts;
};

Census take_census(Span<Row> rows, Interrupt& interrupt) {
    std::size_t words = 0;
    for (const Row& row : rows) {
        if (row.size > 0) words = std::max(words, row.column(row.size - 1) / 32 + 1);
    }
    std::vector<Members> used(words);
    for_each_entry(rows, interrupt, [&](std::size_t, std::size_t column, float) SPAMSVM_INLINE {
        used[column / 32].bits |= Members::bit(column);
    });
    std::uint32_t total = 0;
    for (Members& word : used) {
        word.before = total;
        total += Members::count(word.bits);
    }
    std::vector<std::uint32_t> counts(total);
    for_each_entry(rows, interrupt, [&](std::size_t, std::size_t column, float) SPAMSVM_INLINE {
        ++counts[used[column / 32].number(column)];
    });
    return {std::move(used), std::move(counts)};
}

// Where each column goes.
struct Plan {
    Header header;
    std::vector<Word> words;
    std::vector<std::uint32_t> starts;
};

Plan make_plan(const Census& census, std::size_t rows) {
    Plan plan{{magic, version, narrow(rows), narrow(census.used.size()), 0, 0, 0}, {}, {}};
    Header& header = plan.header;
    auto count = census.counts.begin();
    for (const Members& used : census.used) {
        Word word{{0, header.dense_columns}, {0, header.sparse_columns}};
        for (std::uint32_t left = used.bits; left != 0; left &= left - 1, ++count) {
            const std::uint32_t lowest_bit = left & (~left + 1);
            if (*count * dense_ratio >= tile_count(rows) * tile_rows) {
                word.dense.bits |= lowest_bit;
                ++header.dense_columns;
            } else {
                word.sparse.bits |= lowest_bit;
                ++header.sparse_columns;
                plan.starts.push_back(header.postings);
                header.postings = narrow(std::size_t{header.postings} + *count);
            }
        }
        plan.words.push_back(word);
    }
    return plan;
}

}  // namespace

Pages<std::byte> build_index(Span<Row> rows, Interrupt& interrupt) {
    const Plan plan = make_plan(take_census(rows, interrupt), rows.size());
    const Layout layout(plan.header);
    Pages<std::byte> bytes(layout.end);
    std::fill_n(bytes.data(), bytes.size(), std::byte{0});
    auto* const norms = reinterpret_cast<double*>(bytes.data() + layout.norms);
    auto* const words = reinterpret_cast<Word*>(bytes.data() + layout.words);
    auto* const starts = reinterpret_cast<std::uint32_t*>(bytes.data() + layout.starts);
    auto* const postings = reinterpret_cast<Posting*>(bytes.data() + layout.postings);
    auto* const block = reinterpret_cast<float*>(bytes.data() + layout.block);

    store(bytes.data(), plan.header);
    for (std::size_t i = 0; i < rows.size(); ++i) norms[i] = rows[i].squared_norm();
    std::copy(plan.words.begin(), plan.words.end(), words);

    // Each column's cursor ends where the next column starts, which leaves `starts` complete.
    std::uint32_t* const cursors = starts + 1;
    std::copy(plan.starts.begin(), plan.starts.end(), cursors);
    const std::size_t tile_size = plan.header.dense_columns * tile_rows;
    const auto place = [&](std::size_t row, std::size_t column, float value) SPAMSVM_INLINE {
        const Word& word = words[column / 32];
        if (word.dense.has(column)) {
            float* const tile = block + row / tile_rows * tile_size;
            tile[word.dense.number(column) * tile_rows + row % tile_rows] = value;
        } else {
            postings[cursors[word.sparse.number(column)]++] = {static_cast<std::uint32_t>(row), value};
        }
    };
    for_each_entry(rows, interrupt, place);
    return bytes;
}

}  // namespace spamsvm::svm
