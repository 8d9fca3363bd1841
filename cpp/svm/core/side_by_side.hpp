#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <system_error>

#include "svm/core/interrupt.hpp"
#include "svm/core/parallel.hpp"

namespace spamsvm::svm {

// Calls job(0, interrupt) to job(count - 1, interrupt) on several threads, for jobs that are long.
// An exception in one, or from the caller's `interrupt`, soon stops them all.
template <class Job>
void side_by_side(std::size_t count, std::size_t threads, Interrupt& interrupt, const Job& job) {
    struct Cancelled {};
    std::atomic<bool> cancelled{false};
    const auto run_one = [&](std::size_t number) {
        Interrupt own([&] {
            if (cancelled) throw Cancelled{};
        });
        try {
            if (!cancelled) job(number, own);
        } catch (const Cancelled&) {
            // The exception that caused this is on its way to the caller.
        } catch (...) {
            cancelled = true;
            throw;
        }
    };
    std::future<void> all;
    try {
        if (std::min(count, threads) > 1) {
            all = std::async(std::launch::async, [&] { parallel_for(count, threads, run_one); });
        }
    } catch (const std::system_error&) {
        // The system allows no more threads, so this one does the work.
    }
    if (!all.valid()) {
        for (std::size_t number = 0; number < count; ++number) job(number, interrupt);
        return;
    }
    // This thread only watches, as it alone can poll the caller's interrupt.
    try {
        while (all.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
            interrupt.poll();
        }
    } catch (...) {
        cancelled = true;
        all.wait();
        throw;
    }
    all.get();
}

}  // namespace spamsvm::svm
