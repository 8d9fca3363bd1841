#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>

#include "svm/span.hpp"

namespace spamsvm::svm {

// A large array of zeros that takes up memory only where it is used. It asks for huge pages,
// which spare scattered accesses most of their page faults and address translations.
template <class T>
class Pages {
public:
    explicit Pages(std::size_t size) : size_(size), data_(nullptr, Unmap{bytes()}) {
        void* const start =
            mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED) throw std::bad_alloc();
        data_.reset(static_cast<T*>(start));
#ifdef MADV_HUGEPAGE
        madvise(start, bytes(), MADV_HUGEPAGE);
#endif
    }

    T* data() { return data_.get(); }
    std::size_t size() const { return size_; }
    T& operator[](std::size_t i) { return data()[i]; }
    Span<T> view() const { return {data_.get(), size_}; }

private:
    struct Unmap {
        std::size_t bytes;
        void operator()(T* start) const { munmap(start, bytes); }
    };

    std::size_t bytes() const { return std::max<std::size_t>(size_, 1) * sizeof(T); }

    std::size_t size_;
    std::unique_ptr<T, Unmap> data_;
};

}  // namespace spamsvm::svm
