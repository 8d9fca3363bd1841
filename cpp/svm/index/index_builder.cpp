#include "svm/index/index_builder.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "svm/core/parallel.hpp"
#include "svm/core/simd.hpp"
#include "svm/index/index_format.hpp"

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

// Goes through the entries one stripe of columns at a time. That keeps what a visitor writes
// close together, and lets threads take different stripes.
class Entries {
public:
    Entries(Span<Row> rows, std::size_t threads, Interrupt& interrupt)
        : rows_(rows), interrupt_(interrupt) {
        std::size_t count = 0;
        for (const Row& row : rows) {
            count += row.size;
            if (row.size > 0) words_ = std::max(words_, row.column(row.size - 1) / 32 + 1);
        }
        stripes_ = std::clamp<std::size_t>(count / (rows.size() + 1) / least_run, 1, most_stripes);
        threads_ = threads_worth(count, threads);
    }

    std::size_t words() const { return words_; }

    // Calls visit(row, column, value). The columns of one word get one thread, and rising rows.
    template <class Visit>
    void for_each(const Visit& visit) const {
        parallel_for(stripes_, threads_, [&](std::size_t stripe) {
            const std::size_t first = words_ * stripe / stripes_ * 32;
            const std::size_t last = words_ * (stripe + 1) / stripes_ * 32;
            for (std::size_t i = 0; i < rows_.size(); ++i) {
                if (i % 256 == 0) interrupt_.poll();
                vectorised([&, row = rows_[i]]() SPAMSVM_INLINE {
                    const std::size_t end = entries_before(row, last);
                    for (std::size_t k = entries_before(row, first); k < end; ++k) {
                        visit(i, row.column(k), row.values[k]);
                    }
                });
            }
        });
    }

private:
    static constexpr std::size_t least_run = 128;  // of a row's entries in a stripe, on average
    static constexpr std::size_t most_stripes = 8;

    static std::size_t entries_before(Row row, std::size_t column) {
        const auto bound = static_cast<std::int64_t>(column);
        const auto* const found = std::lower_bound(row.indices, row.indices + row.size, bound);
        return static_cast<std::size_t>(found - row.indices);
    }

    Span<Row> rows_;
    Interrupt& interrupt_;
    std::size_t words_ = 0, stripes_, threads_;
};

// The columns in use, and how many rows use each. Hashed features leave most columns unused.
struct Census {
    std::vector<Members> used;
    std::vector<std::uint32_t> counts;
};

Census take_census(const Entries& entries) {
    std::vector<Members> used(entries.words());
    entries.for_each([&](std::size_t, std::size_t column, float)
                         SPAMSVM_INLINE { used[column / 32].bits |= Members::bit(column); });
    std::uint32_t total = 0;
    for (Members& word : used) {
        word.before = total;
        total += Members::count(word.bits);
    }
    std::vector<std::uint32_t> counts(total);
    entries.for_each([&](std::size_t, std::size_t column, float)
                         SPAMSVM_INLINE { ++counts[used[column / 32].number(column)]; });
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

Pages<std::byte> build_index(Span<Row> rows, std::size_t threads, Interrupt& interrupt) {
    const Entries entries(rows, threads, interrupt);
    const Plan plan = make_plan(take_census(entries), rows.size());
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
            std::uint32_t& cursor = cursors[word.sparse.number(column)];
            postings[cursor++] = {static_cast<std::uint32_t>(row), value};
        }
    };
    entries.for_each(place);
    return bytes;
}

}  // namespace spamsvm::svm
