#include "svm/kernel/kernel.hpp"

#include <cmath>
#include <tuple>

#include "svm/core/rows.hpp"
#include "svm/core/simd.hpp"

namespace spamsvm::svm {
namespace {

using WideDoubles = double __attribute__((vector_size(64)));
using WideBits = std::uint64_t __attribute__((vector_size(64)));
template <class Vector>
using BitsOf = std::conditional_t<sizeof(Vector) == 64, WideBits, Bits>;

// `test < 0 ? 0 : value`, by the sign bit, since GCC takes a comparison of 64 bytes apart. The
// product keeps a NaN, by which a damaged model is noticed.
template <class Doubles>
SPAMSVM_INLINE inline Doubles unless_negative(const Doubles& test, const Doubles& value) {
    using Bits = BitsOf<Doubles>;
    const Bits kept = load<Bits>(&value) & ((load<Bits>(&test) >> 63) - 1);
    return load<Doubles>(&kept) + 0 * test;
}

// e^x for x <= 0, to about the last bit. With x = n ln 2 + r it is 2^n e^r, and r is small enough
// for a short Taylor series.
template <class Doubles>  // of any width
SPAMSVM_INLINE inline Doubles exp_of_negative(const Doubles& x) {
    using Bits = BitsOf<Doubles>;
    constexpr double log2_e = 1.4426950408889634;
    constexpr double ln2_high = 0x1.62e42fee00000p-1, ln2_low = 0x1.a39ef35793c76p-33;
    // Adding this rounds to an integer, and leaves the exponent field of 2^n in the lowest bits.
    constexpr double rounder = 0x1.8p52 + 1023;
    const Doubles rounded = x * log2_e + rounder;
    const Doubles n = rounded - rounder;
    const Doubles r = x - n * ln2_high - n * ln2_low;

    // Pairs of terms, so that fewer products wait for one another.
    const Doubles r2 = r * r, r4 = r2 * r2;
    const Doubles low = (1.0 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    const Doubles middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    const Doubles high = (1.0 / 40320 + r * (1.0 / 362880)) +
                         r2 * (1.0 / 3628800 + r * (1.0 / 39916800) + r2 * (1.0 / 479001600));
    const Doubles series = low + r4 * (middle + r4 * high);

    const Bits exponent = load<Bits>(&rounded) << 52;
    // Results this small count as 0, which keeps slow subnormal numbers out of later products.
    return unless_negative(x + 300, series * load<Doubles>(&exponent));
}

// The same in float32, where a shorter series is enough. It never falls below e^-80.
SPAMSVM_INLINE inline Floats rough_exp_of_negative(const Floats& any) {
    using FloatBits = std::uint32_t __attribute__((vector_size(32)));
    constexpr float log2_e = 1.44269504f, ln2_high = 0x1.62e4p-1f, ln2_low = 0x1.7f7d1cp-20f;
    constexpr float rounder = 0x1.8p23f + 127, lowest = -80;
    const Floats x = any < lowest ? Floats{} + lowest : any;
    const Floats rounded = x * log2_e + rounder;
    const Floats n = rounded - rounder;
    const Floats r = x - n * ln2_high - n * ln2_low, r2 = r * r;
    const Floats low = 1.0f / 2 + r * (1.0f / 6), middle = 1.0f / 24 + r * (1.0f / 120);
    const Floats high = 1.0f / 720 + r * (1.0f / 5040);
    const FloatBits exponent = load<FloatBits>(&rounded) << 23;
    return (1.0f + (r + r2 * (low + r2 * (middle + r2 * high)))) * load<Floats>(&exponent);
}

SPAMSVM_INLINE inline Doubles hyperbolic_tangent(const Doubles& x) {
    const Doubles decay = exp_of_negative<Doubles>(x < 0 ? 2 * x : -2 * x);
    const Doubles size = (1 - decay) / (1 + decay);
    return x < 0 ? -size : size;
}

SPAMSVM_INLINE inline Doubles power(const Doubles& base, int exponent) {
    Doubles result = broadcast(1), square = base;
    for (; exponent > 0; exponent /= 2, square *= square) {
        if (exponent % 2 == 1) result *= square;
    }
    return result;
}

// Does as many whole vectors as there are from `k` on, and returns where it stopped.
template <class Vector>
SPAMSVM_INLINE inline std::size_t apply_rbf(double gamma, const double* dots, double x_norm,
                                            Span<double> z_norms, double* values, std::size_t k) {
    constexpr std::size_t step = sizeof(Vector) / sizeof(double);
    for (; k + step <= padded(z_norms.size()); k += step) {
        const Vector distance = x_norm + load<Vector>(&z_norms[k]) - 2 * load<Vector>(dots + k);
        store(values + k, exp_of_negative<Vector>(-gamma * unless_negative(distance, distance)));
    }
    return k;
}

}  // namespace

Kernel::Kernel(Kind kind, double gamma, int degree, double coef0)
    : kind_(kind), gamma_(gamma), degree_(degree), coef0_(coef0) {
    require(gamma >= 0 && std::isfinite(gamma), "gamma must be finite and not negative");
    require(degree >= 0, "degree must not be negative");
    require(std::isfinite(coef0), "coef0 must be finite");
}

void Kernel::apply(const double* dots, double x_norm, Span<double> z_norms, double* values) const {
    if (kind_ == Kind::rbf) {
        return with_widest_vectors([=, gamma = gamma_](auto bytes) SPAMSVM_INLINE {
            using Widest = std::conditional_t<bytes == 64, WideDoubles, Doubles>;
            const std::size_t done = apply_rbf<Widest>(gamma, dots, x_norm, z_norms, values, 0);
            apply_rbf<Doubles>(gamma, dots, x_norm, z_norms, values, done);
        });
    }
    vectorised([=, *this]() SPAMSVM_INLINE {
        const std::size_t size = z_norms.size();
        switch (kind_) {
            case Kind::linear:
                for (std::size_t k = 0; k < size; k += lanes) store(values + k, load(dots + k));
                break;
            case Kind::polynomial:
                for (std::size_t k = 0; k < size; k += lanes) {
                    store(values + k, power(gamma_ * load(dots + k) + coef0_, degree_));
                }
                break;
            case Kind::rbf:  // see above
                break;
            case Kind::sigmoid:
                for (std::size_t k = 0; k < size; k += lanes) {
                    store(values + k, hyperbolic_tangent(gamma_ * load(dots + k) + coef0_));
                }
                break;
        }
    });
}

void Kernel::apply_roughly(const double* dots, double x_norm, Span<double> z_norms,
                           double* values) const {
    if (kind_ != Kind::rbf) return apply(dots, x_norm, z_norms, values);
    vectorised([=, gamma = static_cast<float>(gamma_)]() SPAMSVM_INLINE {
        for (std::size_t k = 0; k < z_norms.size(); k += 2 * lanes) {
            const WideDoubles exact =
                x_norm + load<WideDoubles>(&z_norms[k]) - 2 * load<WideDoubles>(dots + k);
            const Floats distance = __builtin_convertvector(exact, Floats);
            const Floats exponent = -gamma * (distance < 0 ? Floats{} : distance);
            const Floats found = rough_exp_of_negative(exponent);
            store(values + k, __builtin_convertvector(found, WideDoubles));
        }
    });
}

double Kernel::of_self(double norm) const {
    const double norms[lanes] = {norm};
    double values[lanes];
    apply(norms, norm, {norms, lanes}, values);
    return values[0];
}

double Kernel::sensitivity(double norm, double largest_norm) const {
    const double dot = std::sqrt(norm * largest_norm);
    switch (kind_) {
        case Kind::linear:
            return 2 * dot;
        case Kind::polynomial:
            return (degree_ + 1.0) * std::pow(gamma_ * dot + std::abs(coef0_), degree_);
        case Kind::rbf:
            return 1 + 2 * gamma_ * norm;  // K is next to 0 unless z is near x.
        case Kind::sigmoid:
            break;
    }
    return 1 + gamma_ * dot;
}

bool Kernel::operator==(const Kernel& other) const {
    return std::tie(kind_, gamma_, degree_, coef0_) ==
           std::tie(other.kind_, other.gamma_, other.degree_, other.coef0_);
}

}  // namespace spamsvm::svm
