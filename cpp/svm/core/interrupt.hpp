#pragma once

#include <chrono>
#include <functional>
#include <thread>
#include <utility>

namespace spamsvm::svm {

// Lets the caller stop long work. Loops call poll(), which runs `check` a few times a second;
// `check` stops the work by throwing. Polls from threads other than the caller's do nothing.
class Interrupt {
public:
    Interrupt() = default;
    explicit Interrupt(std::function<void()> check) : check_(std::move(check)) {}

    void poll() {
        if (!check_ || std::this_thread::get_id() != caller_ || Clock::now() < due_) return;
        check_();
        due_ = Clock::now() + period;
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds period{50};

    std::function<void()> check_;
    std::thread::id caller_ = std::this_thread::get_id();
    Clock::time_point due_ = Clock::now() + period;
};

}  // namespace spamsvm::svm
