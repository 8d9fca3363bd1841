#pragma once

#include <algorithm>
#include <cstddef>

namespace spamsvm::html {

// The work that style sheets may still cause in one message. Matching rules to elements takes the
// product of their numbers, which no limit on bytes alone keeps small.
class Effort {
public:
    // A unit is about the work of reading one byte. Returns whether any is left.
    bool spend(std::size_t units) {
        left_ -= std::min(units, left_);
        return left_ > 0;
    }

    bool is_spent() const { return left_ == 0; }

private:
    std::size_t left_ = 60'000'000;
};

}  // namespace spamsvm::html
