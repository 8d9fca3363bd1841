#include "svm/linear/newton_system.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "svm/core/simd.hpp"
#include "svm/linear/linear_dual.hpp"

namespace spamsvm::svm {
namespace {

constexpr std::size_t most_columns_to_factor = 256;
constexpr std::size_t rows_per_poll = 1024;

// Conjugate gradients stop when the residual is this share of the gradient.
constexpr double residual_share = 0.1;

}  // namespace

double inner(const Vector& a, const Vector& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double ExtendedRows::dot(std::size_t i, const Vector& vector) const {
    const Row row = rows[i];
    const double last = constant * vector.back();
    if (row.size < rows.columns()) return svm::dot(row, vector.data()) + last;
    return vectorised([&]() SPAMSVM_INLINE {
        Doubles even{}, odd{};  // two sums, so that fewer additions wait for one another
        std::size_t j = 0;
        for (; j + 2 * lanes <= row.size; j += 2 * lanes) {
            even += widen(row.values + j) * load(&vector[j]);
            odd += widen(row.values + j + lanes) * load(&vector[j + lanes]);
        }
        double sum = last + sum_of(even + odd);
        for (; j < row.size; ++j) sum += row.values[j] * vector[j];
        return sum;
    });
}

void ExtendedRows::add(std::size_t i, double factor, Vector& vector) const {
    vectorised([=, row = rows[i], full = rows.columns(), sums = vector.data()]() SPAMSVM_INLINE {
        if (row.size == full) {
            for (std::size_t j = 0; j < row.size; ++j) sums[j] += factor * row.values[j];
        } else {
            for (std::size_t k = 0; k < row.size; ++k)
                sums[row.column(k)] += factor * row.values[k];
        }
    });
    vector.back() += factor * constant;
}

Vector NewtonSystem::direction(const Vector& curvatures, const Vector& gradient) {
    if (rows_.columns() > most_columns_to_factor) {
        return by_conjugate_gradients(curvatures, gradient);
    }
    update_hessian(curvatures);
    return by_cholesky(gradient);
}

// Late in a fit few rows gain or lose their slack, and only those are added or taken away.
void NewtonSystem::update_hessian(const Vector& curvatures) {
    curvatures_.resize(curvatures.size());
    Vector changes(curvatures.size());
    std::vector<std::size_t> changed, present;
    for (std::size_t i = 0; i < curvatures.size(); ++i) {
        changes[i] = curvatures[i] - curvatures_[i];
        if (changes[i] != 0) changed.push_back(i);
        if (curvatures[i] != 0) present.push_back(i);
    }
    const bool anew = present.size() <= changed.size();
    if (anew) hessian_.assign(rows_.columns() * padded(rows_.columns()), 0);
    add_outer_products(anew ? present : changed, anew ? curvatures : changes);
    curvatures_ = curvatures;
}

void NewtonSystem::add_outer_products(Span<std::size_t> chosen, const Vector& factors) {
    constexpr std::size_t together = 8;  // rows that share one trip through H
    const std::size_t size = rows_.columns(), stride = padded(size);
    Vector row(size), batch(together * stride);
    for (std::size_t first = 0; first < chosen.size(); first += together) {
        if (first % rows_per_poll == 0) interrupt_.poll();
        double weights[together] = {};
        for (std::size_t k = 0; k < std::min(together, chosen.size() - first); ++k) {
            weights[k] = factors[chosen[first + k]];
            row.assign(size, 0);
            rows_.add(chosen[first + k], 1, row);
            std::copy(row.begin(), row.end(), &batch[k * stride]);
        }
        vectorised([&, z = batch.data(), hessian = hessian_.data()]() SPAMSVM_INLINE {
            for (std::size_t a = 0; a < size; ++a) {
                Doubles scaled[together];
                for (std::size_t k = 0; k < together; ++k) {
                    scaled[k] = broadcast(weights[k] * z[k * stride + a]);
                }
                for (std::size_t b = 0; b <= a; b += lanes) {
                    Doubles sum = load(hessian + a * stride + b);
                    for (std::size_t k = 0; k < together; ++k) {
                        sum += scaled[k] * load(z + k * stride + b);
                    }
                    store(hessian + a * stride + b, sum);
                }
            }
        });
    }
}

// H = L L', and then two triangular systems.
Vector NewtonSystem::by_cholesky(const Vector& gradient) const {
    const std::size_t size = gradient.size(), stride = padded(size);
    Vector factor = hessian_, direction(size);
    const auto at = [&](std::size_t a, std::size_t b) -> double& { return factor[a * stride + b]; };
    const auto leading = [&](std::size_t a, const double* other, std::size_t count) {
        return std::inner_product(other, other + count, &at(a, 0), 0.0);
    };
    for (std::size_t a = 0; a < size; ++a) {
        for (std::size_t b = 0; b < a; ++b) {
            at(a, b) = (at(a, b) - leading(a, &at(b, 0), b)) / at(b, b);
        }
        // Every pivot is at least 1. Where rounding could hide that, a larger one is the safe
        // error.
        const double least = 1 + 1e-13 * std::abs(at(a, a));
        at(a, a) = std::sqrt(std::max(least, 1 + at(a, a) - leading(a, &at(a, 0), a)));
        direction[a] = (-gradient[a] - leading(a, direction.data(), a)) / at(a, a);
    }
    for (std::size_t a = size; a-- > 0;) {
        direction[a] /= at(a, a);
        for (std::size_t b = 0; b < a; ++b) direction[b] -= at(a, b) * direction[a];
    }
    return direction;
}

Vector NewtonSystem::by_conjugate_gradients(const Vector& curvatures,
                                            const Vector& gradient) const {
    Vector direction(gradient.size()), residual(gradient.size());
    for (std::size_t j = 0; j < gradient.size(); ++j) residual[j] = -gradient[j];
    Vector search = residual;
    double squared = inner(residual, residual);
    const double goal = residual_share * residual_share * squared;
    for (std::size_t step = 0; step < gradient.size() && squared > goal; ++step) {
        Vector product = search;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            if (i % rows_per_poll == 0) interrupt_.poll();
            if (curvatures[i] != 0) rows_.add(i, curvatures[i] * rows_.dot(i, search), product);
        }
        const double length = squared / inner(search, product);
        for (std::size_t j = 0; j < search.size(); ++j) {
            direction[j] += length * search[j];
            residual[j] -= length * product[j];
        }
        const double before = std::exchange(squared, inner(residual, residual));
        for (std::size_t j = 0; j < search.size(); ++j) {
            search[j] = residual[j] + squared / before * search[j];
        }
    }
    return direction;
}

}  // namespace spamsvm::svm
