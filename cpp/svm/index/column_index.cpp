#include "svm/index/column_index.hpp"

#include <algorithm>

#include "svm/core/parallel.hpp"
#include "svm/core/simd.hpp"

namespace spamsvm::svm {
namespace {

using namespace index_format;

constexpr std::size_t team_size = 6;  // queries whose sums with eight rows fill the registers
constexpr std::size_t widest_team = 12, least_wide_columns = 32;

constexpr const char* damaged = "the index of support vectors is damaged";

Header checked_header(Span<std::byte> bytes) {
    require(bytes.size() >= sizeof(Header), damaged);
    require(reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(double) == 0,
            "the index of support vectors must start at a multiple of 8 bytes");
    const auto header = load<Header>(bytes.data());
    require(header.magic == magic, damaged);
    require(header.version == version, "the index of support vectors has an unknown version");
    require(header.rows < 1u << 31 && header.dense_columns < 1u << 30, damaged);
    require(Layout(header).end <= bytes.size(), damaged);
    return header;
}

template <class T>
Span<T> section(Span<std::byte> bytes, std::size_t offset, std::size_t count) {
    return {reinterpret_cast<const T*>(bytes.data() + offset), count};
}

// The CPU fetches the rest of a list by itself, once it sees it being read.
SPAMSVM_INLINE inline void prefetch_start(Span<Posting> postings) {
    constexpr std::size_t per_line = 64 / sizeof(Posting), most = 8 * per_line;
    for (std::size_t k = 0; k < std::min(postings.size(), most); k += per_line) {
        __builtin_prefetch(&postings[k]);
    }
}

// Adds the products of two vectors' worth of rows with a team of queries.
template <std::size_t bytes, std::size_t team>
SPAMSVM_INLINE inline void add_roughly(const float* tile, const float* queries, std::size_t columns,
                                       Span<double*> results, std::size_t first_row) {
    using Vector [[gnu::vector_size(bytes)]] = float;
    constexpr std::size_t half = bytes / sizeof(float);
    Vector low[team] = {}, high[team] = {};
    for (std::size_t j = 0; j < columns; ++j, tile += tile_rows, queries += team) {
        Vector low_rows, high_rows;
        std::memcpy(&low_rows, tile, bytes);
        std::memcpy(&high_rows, tile + half, bytes);
#pragma GCC unroll 12
        for (std::size_t q = 0; q < team; ++q) {
            low[q] += queries[q] * low_rows;
            high[q] += queries[q] * high_rows;
        }
    }
    float sums[team][2 * half];
#pragma GCC unroll 12
    for (std::size_t q = 0; q < team; ++q) {
        const Vector both[] = {low[q], high[q]};
        std::memcpy(sums[q], both, sizeof both);
    }
    for (std::size_t q = 0; q < results.size(); ++q) {
        for (std::size_t r = 0; r < 2 * half; ++r) results[q][first_row + r] += sums[q][r];
    }
}

}  // namespace

ColumnIndex::ColumnIndex(Span<std::byte> bytes) : header_(checked_header(bytes)) {
    const Layout layout(header_);
    norms_ = section<double>(bytes, layout.norms, tile_count(size()) * tile_rows);
    words_ = section<Word>(bytes, layout.words, header_.words);
    starts_ = section<std::uint32_t>(bytes, layout.starts, header_.sparse_columns + std::size_t{1});
    postings_ = section<Posting>(bytes, layout.postings, header_.postings);
    block_ = section<float>(bytes, layout.block, padded_size() * header_.dense_columns);
}

void ColumnIndex::multiply(Span<Row> queries, Span<double*> results, std::size_t threads) const {
    std::size_t entries = 0;
    for (const Row& query : queries) entries += query.size;
    threads = threads_worth(entries * size() / lanes, threads);

    std::vector<Terms> terms(queries.size());
    parallel_for(queries.size(), postings_.empty() ? 1 : threads, [&](std::size_t q) {
        terms[q] = look_up(queries[q]);
        sum_postings(terms[q].sparse, results[q]);
    });
    // A thread takes a run of tiles, so that its reads and writes are sequential.
    constexpr std::size_t run = 8;
    const std::size_t tiles = tile_count(size());
    parallel_for((tiles + run - 1) / run, threads, [&](std::size_t task) {
        for (std::size_t tile = task * run; tile < std::min(tiles, (task + 1) * run); ++tile) {
            add_tile(tile, terms, results);
        }
    });
}

bool ColumnIndex::is_wide(Row query) const {
    return header_.dense_columns >= least_wide_columns && 2 * query.size >= header_.dense_columns;
}

void ColumnIndex::multiply_roughly(Span<Row> queries, Span<double*> results) const {
    const std::size_t columns = header_.dense_columns;
    with_widest_vectors([&](auto bytes) SPAMSVM_INLINE {
        // Narrower vectors come with fewer registers, which hold a quarter of the sums at a time.
        constexpr std::size_t rows = 2 * bytes / sizeof(float), team = widest_team * bytes / 64;
        std::vector<float> teams(padded(queries.size(), team) * columns);
        for (std::size_t q = 0; q < queries.size(); ++q) {
            const Terms terms = look_up(queries[q]);
            sum_postings(terms.sparse, results[q]);
            float* const own = &teams[(q - q % team) * columns + q % team];
            for (const DenseTerm& term : terms.dense)
                own[term.offset / tile_rows * team] = static_cast<float>(term.value);
        }
        for (std::size_t first = 0; first < padded_size(); first += tile_rows) {
            for (std::size_t q = 0; q < queries.size(); q += team) {
                const Span<double*> own = results.slice(q, std::min(q + team, queries.size()));
                for (std::size_t row = 0; row < tile_rows; row += rows) {
                    add_roughly<bytes, team>(block_.data() + first * columns + row,
                                             &teams[q * columns], columns, own, first + row);
                }
            }
        }
    });
}

ColumnIndex::Terms ColumnIndex::look_up(Row query) const {
    Terms terms;
    terms.dense.reserve(query.size);
    terms.sparse.reserve(query.size);
    vectorised([&]() SPAMSVM_INLINE {
        for (std::size_t k = 0; k < query.size && query.column(k) / 32 < words_.size(); ++k) {
            const std::size_t column = query.column(k);
            const Word& word = words_[column / 32];
            if (word.dense.has(column)) {
                const std::size_t number = word.dense.number(column);
                require(number < header_.dense_columns, damaged);
                terms.dense.emplace_back() = {number * tile_rows, query.values[k]};
            } else if (word.sparse.has(column)) {
                const std::size_t number = word.sparse.number(column);
                require(number < header_.sparse_columns, damaged);
                const std::size_t first = starts_[number], last = starts_[number + 1];
                require(first <= last && last <= postings_.size(), damaged);
                terms.sparse.emplace_back() = {postings_.slice(first, last), query.values[k]};
            }
        }
    });
    return terms;
}

void ColumnIndex::sum_postings(Span<SparseTerm> terms, double* result) const {
    std::fill_n(result, padded_size(), 0.0);
    vectorised([=, rows = size()]() SPAMSVM_INLINE {
        for (std::size_t t = 0; t < terms.size(); ++t) {
            if (t + 2 < terms.size()) prefetch_start(terms[t + 2].postings);
            const SparseTerm term = terms[t];
#pragma GCC unroll 4
            for (const Posting& posting : term.postings) {
                require(posting.row < rows, damaged);
                result[posting.row] += term.value * posting.value;
            }
        }
    });
}

void ColumnIndex::add_tile(std::size_t tile, Span<Terms> queries, Span<double*> results) const {
    constexpr std::size_t registers = tile_rows / lanes;
    const float* const values = block_.data() + tile * header_.dense_columns * tile_rows;
    const auto is_full = [&](const Terms& query) {
        return query.dense.size() == header_.dense_columns;
    };
    std::size_t done = 0;
    for (; done + team_size <= queries.size(); done += team_size) {
        if (!std::all_of(&queries[done], &queries[done] + team_size, is_full)) break;
        add_tile_for_team(values, &queries[done], &results[done], tile * tile_rows);
    }
    vectorised([&]() SPAMSVM_INLINE {
        for (std::size_t q = done; q < queries.size(); ++q) {
            double* const result = results[q] + tile * tile_rows;
            Doubles sums[registers] = {};
            for (const DenseTerm& term : queries[q].dense) {
                for (std::size_t r = 0; r < registers; ++r) {
                    sums[r] += term.value * widen(values + term.offset + r * lanes);
                }
            }
            for (std::size_t r = 0; r < registers; ++r) {
                store(result + r * lanes, load(result + r * lanes) + sums[r]);
            }
        }
    });
}

// The same sums, for queries that have every column of the block and so can share its loads.
void ColumnIndex::add_tile_for_team(const float* values, const Terms* team, double* const* results,
                                    std::size_t first_row) const {
    const DenseTerm* terms[team_size];
    for (std::size_t q = 0; q < team_size; ++q) terms[q] = team[q].dense.data();
    vectorised([&, columns = header_.dense_columns]() SPAMSVM_INLINE {
        for (std::size_t r = 0; r < tile_rows; r += 2 * lanes) {
            Doubles low[team_size] = {}, high[team_size] = {};
            for (std::size_t j = 0; j < columns; ++j) {
                const float* const column = values + j * tile_rows + r;
                const Doubles low_rows = widen(column), high_rows = widen(column + lanes);
#pragma GCC unroll 6
                for (std::size_t q = 0; q < team_size; ++q) {
                    low[q] += terms[q][j].value * low_rows;
                    high[q] += terms[q][j].value * high_rows;
                }
            }
#pragma GCC unroll 6
            for (std::size_t q = 0; q < team_size; ++q) {
                double* const result = results[q] + first_row + r;
                store(result, load(result) + low[q]);
                store(result + lanes, load(result + lanes) + high[q]);
            }
        }
    });
}

}  // namespace spamsvm::svm
