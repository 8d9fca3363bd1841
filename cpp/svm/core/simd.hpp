// Vector instructions, chosen at run time so that one build runs on any CPU of its architecture.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// Vectors are passed only to functions that are always inlined, so their ABI does not matter.
#pragma GCC diagnostic ignored "-Wpsabi"

#define SPAMSVM_INLINE __attribute__((always_inline))

namespace spamsvm::svm {

using Floats = float __attribute__((vector_size(32)));
using WideFloats = float __attribute__((vector_size(64)));
using FourFloats = float __attribute__((vector_size(16)));
using Doubles = double __attribute__((vector_size(32)));
using Integers = std::int64_t __attribute__((vector_size(32)));
using Bits = std::uint64_t __attribute__((vector_size(32)));

constexpr std::size_t lanes = sizeof(Doubles) / sizeof(double);

// The next multiple of `unit`: arrays of that length need no loop for a remainder.
constexpr std::size_t padded(std::size_t size, std::size_t unit = lanes) {
    return (size + unit - 1) / unit * unit;
}

template <class Vector = Doubles, class T>
SPAMSVM_INLINE inline Vector load(const T* source) {
    Vector vector;
    std::memcpy(&vector, source, sizeof vector);
    return vector;
}

template <class Vector, class T>
SPAMSVM_INLINE inline void store(T* target, const Vector& vector) {
    std::memcpy(target, &vector, sizeof vector);
}

SPAMSVM_INLINE inline Doubles broadcast(double x) { return Doubles{x, x, x, x}; }

template <class T>
SPAMSVM_INLINE inline Doubles widen(const T* source) {
    return Doubles{source[0], source[1], source[2], source[3]};
}

SPAMSVM_INLINE inline double sum_of(const Doubles& v) { return v[0] + v[1] + v[2] + v[3]; }

#if defined(__x86_64__)
template <class Work>
__attribute__((target("avx2,fma,popcnt"))) auto with_avx2(const Work& work) {
    return work();
}

template <class Work>
__attribute__((target("avx512f,avx2,fma"))) void with_avx512(const Work& work) {
    work(std::integral_constant<std::size_t, 64>());
}
#endif

// Runs `work`, a lambda marked SPAMSVM_INLINE, compiled for the widest vectors of this CPU.
template <class Work>
auto vectorised(const Work& work) {
#if defined(__x86_64__) && !defined(SPAMSVM_BASELINE_ONLY)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(work);
#endif
    return work();
}

// The same, for work that gains from still wider vectors. It is told their size in bytes.
template <class Work>
void with_widest_vectors(const Work& work) {
#if defined(__x86_64__) && !defined(SPAMSVM_BASELINE_ONLY)
    if (__builtin_cpu_supports("avx512f")) return with_avx512(work);
#endif
    vectorised([&]() SPAMSVM_INLINE { work(std::integral_constant<std::size_t, 32>()); });
}

}  // namespace spamsvm::svm
