#include "features/packing.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#if defined(__x86_64__) && !defined(SPAMSVM_BASELINE_ONLY)
#define SPAMSVM_AVX2
#include <immintrin.h>
#endif

namespace spamsvm::features {
namespace {

using Word = std::uint64_t;

// One view. Its gaps begin at a whole byte, and the first of them is 0.
struct Run {
    std::uint32_t first;
    std::uint32_t count : 24, width : 8;

    std::size_t bytes() const { return (std::size_t{count} * width + 7) / 8; }
};

using Runs = PerView<Run>;

constexpr std::size_t spare_bytes = 32;  // gaps are read and written many at a time
constexpr std::size_t spare_numbers = 8;

template <class T>
T read_at(const char* source) {
    T value;
    std::memcpy(&value, source, sizeof value);
    return value;
}

Run run_for(Span<std::uint32_t> numbers) {
    std::uint32_t gaps = 1;
    for (std::size_t k = 1; k < numbers.size(); ++k) gaps |= numbers[k] - numbers[k - 1];
    return {numbers.empty() ? 0 : numbers[0], static_cast<std::uint32_t>(numbers.size()) & 0xFFFFFF,
            static_cast<std::uint8_t>(32 - __builtin_clz(gaps))};
}

void write_gaps(Span<std::uint32_t> numbers, Run run, char* target) {
    Word pending = 0;
    std::size_t bits = 0;
    std::uint32_t previous = run.first;
    for (const std::uint32_t number : numbers) {
        pending |= Word{number - previous} << bits;
        previous = number;
        bits += run.width;
        std::memcpy(target, &pending, sizeof pending);
        target += bits / 8;
        pending >>= bits / 8 * 8;
        bits %= 8;
    }
}

#ifdef SPAMSVM_AVX2
// Eight gaps fill whole bytes. Each half of a vector takes four of them.
__attribute__((target("avx2"))) void read_by_eights(const char* source, Run run,
                                                    std::uint32_t* numbers) {
    using Eight = std::uint32_t __attribute__((vector_size(32)));
    const std::uint32_t width = run.width, second_half = 4 * width / 8;
    const Eight bits =
        Eight{0, 1, 2, 3, 4, 5, 6, 7} * width - Eight{0, 0, 0, 0, 8, 8, 8, 8} * second_half;
    const auto bytes = __m256i(bits / 8 * 0x01010101 + 0x03020100);
    Eight before = Eight{} + run.first;
    for (std::size_t k = 0; k < run.count; k += 8, source += width) {
        const __m256i halves = _mm256_set_m128i(
            _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + second_half)),
            _mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
        Eight sums = Eight(_mm256_shuffle_epi8(halves, bytes)) >> bits % 8 & ((1u << width) - 1);
        sums += Eight(_mm256_slli_si256(__m256i(sums), 4));
        sums += Eight(_mm256_slli_si256(__m256i(sums), 8));
        sums += Eight{0, 0, 0, 0, ~0u, ~0u, ~0u, ~0u} &
                Eight(_mm256_permutevar8x32_epi32(__m256i(sums), _mm256_set1_epi32(3)));
        const Eight found = before + sums;
        std::memcpy(numbers + k, &found, sizeof found);
        before += Eight(_mm256_permutevar8x32_epi32(__m256i(sums), _mm256_set1_epi32(7)));
    }
}
#endif

void read_run(const char* source, Run run, std::uint32_t* numbers) {
#ifdef SPAMSVM_AVX2
    if (__builtin_cpu_supports("avx2")) return read_by_eights(source, run, numbers);
#endif
    std::uint32_t number = run.first;
    for (std::size_t k = 0, bit = 0; k < run.count; ++k, bit += run.width)
        numbers[k] = number +=
            read_at<std::uint32_t>(source + bit / 8) >> bit % 8 & ((1u << run.width) - 1);
}

std::size_t packed_size(const Runs& runs) {
    std::size_t size = sizeof runs + spare_bytes;
    for (const Run run : runs) size += run.bytes();
    return size;
}

}  // namespace

void Unpacked::assign(Span<Id> ids) {
    bool in_order = ids.empty() || ids[ids.size() - 1] < id_count;
    for (std::size_t k = 1; k < ids.size(); ++k) in_order &= ids[k - 1] < ids[k];
    if (!in_order) throw std::invalid_argument("a vector's ids must increase and be in range");
    numbers_.resize(std::max(numbers_.size(), ids.size()));
    std::copy(ids.begin(), ids.end(), numbers_.begin());
    for (std::size_t v = 0; v < view_count; ++v) {
        const Id* const end = std::lower_bound(ids.begin(), ids.end(), (v + 1) << hash_bits);
        ends_[v] = static_cast<std::size_t>(end - ids.begin());
    }
}

void Unpacked::unpack(std::string_view packed) {
    const Runs runs = packed.size() < sizeof(Runs) ? Runs{} : read_at<Runs>(packed.data());
    const auto is_sound = [](Run run) { return run.width > 0 && run.width <= hash_bits; };
    if (packed.size() != packed_size(runs) || !std::all_of(runs.begin(), runs.end(), is_sound))
        throw std::invalid_argument("this is no packed vector");
    const char* source = packed.data() + sizeof runs;
    std::size_t size = 0;
    for (std::size_t v = 0; v < view_count; ++v) {
        ends_[v] = size + runs[v].count;
        numbers_.resize(std::max(numbers_.size(), ends_[v] + spare_numbers));
        read_run(source, runs[v], numbers_.data() + size);
        source += runs[v].bytes();
        size = ends_[v];
    }
}

std::string Unpacked::packed() const {
    Runs runs;
    for (std::size_t v = 0; v < view_count; ++v) runs[v] = run_for(view(v));
    std::string packed(packed_size(runs), '\0');
    std::memcpy(packed.data(), &runs, sizeof runs);
    char* target = packed.data() + sizeof runs;
    for (std::size_t v = 0; v < view_count; ++v) {
        write_gaps(view(v), runs[v], target);
        target += runs[v].bytes();
    }
    return packed;
}

std::size_t size_of_view(std::string_view packed, View view) {
    return read_at<Runs>(packed.data())[static_cast<std::size_t>(view)].count;
}

void unpack_view(std::string_view packed, View view, std::vector<std::uint32_t>& numbers) {
    const Runs runs = read_at<Runs>(packed.data());
    const char* source = packed.data() + sizeof runs;
    const auto wanted = static_cast<std::size_t>(view);
    for (std::size_t v = 0; v < wanted; ++v) source += runs[v].bytes();
    numbers.resize(runs[wanted].count + spare_numbers);
    read_run(source, runs[wanted], numbers.data());
    numbers.resize(runs[wanted].count);
}

}  // namespace spamsvm::features
