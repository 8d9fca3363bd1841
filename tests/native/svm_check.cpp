// Runs every part of the solvers without Python, for the address and undefined-behaviour
// sanitizers to watch. The tests of their answers are in tests/svm.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>

#include "svm/kernel/prediction.hpp"
#include "svm/linear/linear.hpp"
#include "svm/linear/one_against_rest.hpp"
#include "svm/linear/shared_slack.hpp"
#include "svm/smo/classifier.hpp"
#include "svm/smo/dual.hpp"
#include "svm/smo/one_against_one.hpp"

namespace {

using namespace spamsvm::svm;

constexpr std::size_t threads = 3;

const Kernel linear(Kernel::Kind::linear, 1, 1, 0);
const Kernel rbf(Kernel::Kind::rbf, 0.2, 1, 0);
const Kernel kernels[] = {linear, rbf, Kernel(Kernel::Kind::polynomial, 0.1, 3, 1),
                          Kernel(Kernel::Kind::sigmoid, 0.02, 1, -0.5)};

Interrupt never;

void expect(bool condition, const char* what) {
    if (condition) return;
    std::fprintf(stderr, "svm_check: expected %s\n", what);
    std::exit(1);
}

template <class Exception = std::invalid_argument, class Work>
bool throws(const Work& work) {
    try {
        work();
    } catch (const Exception&) {
        return true;
    }
    return false;
}

// Overlapping classes, with columns from full to rare, and some rows empty or left out.
struct Data {
    Data(std::size_t size, int width, float full_columns = 8)
        : columns(static_cast<std::size_t>(width)) {
        std::mt19937 random(static_cast<unsigned>(size));
        std::uniform_real_distribution<float> uniform(0, 1);
        for (std::size_t i = 0; i < size; ++i) {
            signs.push_back(i % 2 == 0 ? 1 : -1);
            costs.push_back(i % 11 == 10 ? 0 : 5);
            for (int j = 0; j < width && i % 13 != 12; ++j) {
                if (uniform(random) * static_cast<float>(j) > full_columns) continue;
                indices.push_back(j);
                values.push_back(uniform(random) - (signs.back() > 0 ? 0.45f : 0.55f));
            }
            offsets.push_back(static_cast<std::int64_t>(indices.size()));
        }
    }

    Rows rows() const { return {offsets, indices, values, columns}; }
    Labels labels() const { return {signs, costs}; }

    std::size_t columns;
    std::vector<std::int64_t> offsets{0};
    std::vector<std::int32_t> indices;
    std::vector<float> values;
    std::vector<std::int8_t> signs;
    std::vector<double> costs;
};

bool close(const std::vector<double>& a, const std::vector<double>& b, double tolerance) {
    const auto near = [&](double x, double y) { return std::abs(x - y) <= tolerance; };
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), near);
}

// A copy on the heap, where the sanitizer knows the bounds.
std::vector<std::byte> support_bytes(const Data& data, const std::vector<double>& coefficients) {
    const Pages<std::byte> bytes = index_support(data.rows(), coefficients, never);
    return {bytes.view().begin(), bytes.view().end()};
}

template <class Weight>
void check_linear(const Data& data, Loss loss) {
    const LinearSettings settings{loss, 1e-3, 100'000};
    const auto scores = [&](const LinearFit<Weight>& fit) {
        expect(fit.converged, "the linear solver to converge");
        return linear_scores<Weight>(data.rows(), fit.weights, fit.bias);
    };
    const auto cold = fit_linear<Weight>(data.rows(), data.labels(), settings, {}, never);
    const LinearStart start{data.costs, {}, 0};
    const auto warm = fit_linear<Weight>(data.rows(), data.labels(), settings, start, never);
    expect(close(scores(cold), scores(warm), 0.05), "any start to reach the same hyperplane");
}

// A machine's kernel matrix, over all the rows of some data.
struct Source {
    Source(const Rows& rows, double megabytes)
        : groups(rows), source(groups, {0}, to_bytes(megabytes), threads) {}

    operator KernelSource&() { return source; }

    RowGroups groups;
    KernelSource source;
};

void check_kernel(const Data& data, KernelSource& dots, const Kernel& kernel,
                  const KernelSettings& settings) {
    const auto cold = fit_kernel(dots, kernel, data.labels(), settings, {}, never);
    const auto fit = fit_kernel(dots, kernel, data.labels(), settings, cold.coefficients, never);
    expect(cold.converged && fit.converged, "SMO to converge");

    const std::vector<std::byte> bytes = support_bytes(data, fit.coefficients);
    std::vector<double> weights = fit.coefficients;
    weights.erase(std::remove(weights.begin(), weights.end(), 0.0), weights.end());
    const auto scores =
        kernel_scores(ColumnIndex(bytes), data.rows(), kernel, weights, fit.bias, threads, never);
    expect(close(scores, fit.scores, 1e-8), "prediction to give the scores of the fit");
}

void check_wide_prediction() {
    constexpr std::size_t size = 101, width = 130;
    std::vector<std::int32_t> every_column(width);
    std::iota(every_column.begin(), every_column.end(), 0);
    std::vector<float> values(size * width);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = std::sin(static_cast<float>(k));
    const Rows rows(values, every_column);
    const std::vector<double> ones(size, 1);
    const Pages<std::byte> bytes = index_support(rows, ones, never);
    const auto scores = [&](double gamma, double slack) {
        const Kernel kernel(Kernel::Kind::rbf, gamma, 0, 0);
        return kernel_scores(ColumnIndex(bytes.view()), rows, kernel, ones, 0, threads, never,
                             slack);
    };
    for (const double gamma : {0.001, 0.01, 1.0}) {  // the last takes some values below e^-80
        const auto rough = scores(gamma, 1), exact = scores(gamma, 0);
        expect(rough != exact && close(rough, exact, std::max(gamma, 0.01) / 500),
               "float32 to be near");
    }
}

// Three overlapping classes of uneven sizes, with every entry stored.
struct DenseData {
    DenseData(std::size_t size, std::size_t width) : every_column(width), costs(size, 1) {
        std::iota(every_column.begin(), every_column.end(), 0);
        std::mt19937 random(static_cast<unsigned>(size));
        std::normal_distribution<float> normal;
        for (std::size_t i = 0; i < size; ++i) {
            numbers.push_back(i == 7 ? 2 : i % 3 == 0);
            for (std::size_t j = 0; j < width; ++j) {
                values.push_back(normal(random) + 1.5f * static_cast<float>(numbers.back()));
            }
        }
    }

    Rows rows() const { return {values, every_column}; }
    Classes classes() const { return {numbers, 3, costs}; }

    std::vector<std::int32_t> every_column, numbers;
    std::vector<float> values;
    std::vector<double> costs;
};

void check_pairs(const DenseData& data, double megabytes) {
    const auto fit = [&](std::size_t thread_count) {
        return fit_one_against_one(data.rows(), data.classes(), rbf, {}, {},
                                   {to_bytes(megabytes), thread_count}, never);
    };
    const PairFits alone = fit(1), together = fit(threads);
    for (const KernelFit& machine : together.machines) expect(machine.converged, "convergence");
    expect(alone.coefficients == together.coefficients, "threads to change no coefficient");
}

void check_against_rest(const DenseData& data) {
    const std::vector<AgainstRest> machines{{0, 1, {}}, {1, 2, {}}, {2, 1, {}}};
    const auto fit = [&](bool primal) {
        const LinearSettings settings{Loss::squared_hinge, 1e-6, 100'000, 0, 1, primal};
        return fit_one_against_rest<double>(data.rows(), data.classes(), machines, settings,
                                            threads, never);
    };
    const auto dual = fit(false), primal = fit(true);
    for (std::size_t m = 0; m < machines.size(); ++m) {
        expect(close(dual[m].weights, primal[m].weights, 1e-3), "both linear solvers to agree");
    }
}

// Regression, which has two variables for each row.
void check_dual(const DenseData& data, double megabytes) {
    const std::size_t size = data.numbers.size();
    std::vector<double> terms, lower, upper;
    for (const double side : {1.0, -1.0}) {
        for (const std::int32_t target : data.numbers) terms.push_back(0.4 * side - target);
        lower.resize(terms.size(), std::min(0.0, side));
        upper.resize(terms.size(), std::max(0.0, side));
    }
    const std::vector<double> start(2 * size);
    const std::vector<std::int8_t> groups(2 * size);
    Source dots(data.rows(), megabytes);
    expect(solve_dual(dots, rbf, {terms, lower, upper, groups, start}, {}, never).converged,
           "the general dual to converge");
}

void check_shared_slack() {
    const Data data(90, 30);
    const std::vector<double> losses(90, 1), start(90, 0.5);
    std::vector<std::int32_t> examples;
    for (std::int32_t k = 0; k < 90; ++k) examples.push_back(k % 20);
    const auto fit = fit_shared_slack({data.rows(), losses, examples, start}, 1e-6, 1000, never);
    const double sum = std::accumulate(fit.coefficients.begin(), fit.coefficients.end(), 0.0);
    expect(fit.coefficients != start && std::abs(sum - 45) < 1e-9, "weight to move, and be kept");
}

void check_hard_margin() {
    Data separable(12, 300), overlapping(200, 4);
    for (Data* data : {&separable, &overlapping}) data->costs.assign(data->costs.size(), infinity);
    Source few(separable.rows(), 1), many(overlapping.rows(), 1);
    check_kernel(separable, few, linear, {});
    expect(throws([&] { fit_kernel(many, linear, overlapping.labels(), {}, {}, never); }),
           "overlapping classes to have no hard margin");
}

void check_damaged_index() {
    const Data data(35, 70);
    const std::vector<std::byte> sound = support_bytes(data, data.costs);
    std::size_t refusals = 0;
    for (std::size_t offset = 0; offset < sound.size(); offset += 4) {
        for (const std::uint32_t damage : {0u, 33u, 5000u, ~0u}) {
            std::vector<std::byte> bytes = sound;
            std::memcpy(&bytes[offset], &damage, sizeof damage);
            refusals +=
                throws([&] { kernel_values(ColumnIndex(bytes), data.rows(), rbf, 1, never); });
        }
    }
    expect(refusals > 100, "damage to be noticed");
}

void check_interruption() {
    struct Stop {};
    Data data(900, 20);
    data.costs.assign(data.costs.size(), 1e12);
    Source dots(data.rows(), 1);
    Interrupt soon([] { throw Stop{}; });
    const KernelSettings endless{std::nullopt, {1e-12, SIZE_MAX}};
    expect(throws<Stop>([&] { fit_kernel(dots, linear, data.labels(), endless, {}, soon); }),
           "an interrupt to stop SMO");

    DenseData dense(900, 3);
    dense.costs.assign(dense.costs.size(), 1e12);
    const auto fit_pairs = [&] {
        fit_one_against_one(dense.rows(), dense.classes(), linear, endless, {},
                            {to_bytes(1), threads}, soon);
    };
    expect(throws<Stop>(fit_pairs), "an interrupt to stop machines that run side by side");
}

}  // namespace

int main() {
    check_wide_prediction();
    for (const std::size_t size : {2u, 33u, 301u}) {
        const Data data(size, 100);
        for (const Loss loss : {Loss::hinge, Loss::squared_hinge}) {
            check_linear<float>(data, loss);
            check_linear<double>(data, loss);
        }
        for (const double cache_megabytes : {1e-6, 10.0}) {
            Source dots(data.rows(), cache_megabytes);
            for (const Kernel& kernel : kernels) {
                check_kernel(data, dots, kernel, {});
                check_kernel(data, dots, kernel, {0.8});
            }
        }
    }
    const Data large(600, 8000,
                     2000);  // enough work for threads, and more rows than the cache holds
    Source dots(large.rows(), 1);
    check_kernel(large, dots, linear, {});
    for (const DenseData& data : {DenseData(61, 300), DenseData(2003, 5)}) {
        check_against_rest(data);
        for (const double cache_megabytes : {1e-6, 10.0}) {
            check_pairs(data, cache_megabytes);
            check_dual(data, cache_megabytes);
        }
    }
    check_shared_slack();
    check_hard_margin();
    check_damaged_index();
    check_interruption();
    std::puts("svm_check: passed");
}
