#include "svm/kernel/kernel_source.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spamsvm::svm {
namespace {

// A score sums many kernel values, so each must be this much finer than the tolerance.
constexpr double least_headroom = 10;

}  // namespace

std::size_t to_bytes(double megabytes) {
    require(megabytes > 0, "the size of the cache must be positive");
    return static_cast<std::size_t>(std::min(megabytes * 0x1p20, 0x1p60));
}

KernelSource::KernelSource(RowGroups& rows, std::vector<std::size_t> groups,
                           std::size_t cache_bytes, std::size_t threads)
    : rows_(rows), groups_(std::move(groups)), cache_bytes_(cache_bytes), threads_(threads) {
    for (const std::size_t group : groups_) size_ += rows.size(group);
}

RoundedValues* KernelSource::rounded(const Kernel& kernel, double tolerance) {
    require(tolerance > 0 && std::isfinite(tolerance), "tol must be positive");
    if (exact_ || !rows_.are_many_and_dense()) return nullptr;
    if (!rounded_ || !(rounded_->kernel() == kernel)) {
        // Dot products of rows far from the origin would lose their distances to rounding.
        const bool centred = kernel.depends_on_distance_alone();
        rounded_.emplace(rows_.rounded(groups_, centred), kernel, cache_bytes_, threads_);
    }
    return rounded_->largest_error() * least_headroom <= tolerance ? &*rounded_ : nullptr;
}

DotProducts& KernelSource::exact(Interrupt& interrupt) {
    rounded_.reset();
    if (!exact_) exact_.emplace(rows_.exact(groups_, threads_, interrupt), cache_bytes_, threads_);
    return *exact_;
}

}  // namespace spamsvm::svm
