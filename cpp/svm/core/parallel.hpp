#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <system_error>
#include <vector>

namespace spamsvm::svm {

// How many of the allowed threads are worth starting for about this many multiplications.
inline std::size_t threads_worth(std::size_t operations, std::size_t allowed) {
    constexpr std::size_t least_per_thread = 1 << 20;
    return std::max<std::size_t>(1, std::min(allowed, operations / least_per_thread));
}

// Calls work(0) to work(count - 1), in any order. Every thread has ended when this returns or
// throws, so the process is safe to fork.
template <class Work>
void parallel_for(std::size_t count, std::size_t threads, const Work& work) {
    std::atomic<std::size_t> next{0};
    const auto drain = [&] {
        try {
            for (std::size_t task = next++; task < count; task = next++) work(task);
        } catch (...) {
            next = count;  // The other threads stop too.
            throw;
        }
    };
    std::vector<std::future<void>> others;
    try {
        while (others.size() + 1 < std::min(threads, count)) {
            others.push_back(std::async(std::launch::async, drain));
        }
    } catch (const std::system_error&) {
        // The system allows no more threads. Those that did start share the work.
    }
    drain();
    for (std::future<void>& other : others) other.get();
}

}  // namespace spamsvm::svm
