#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>

#include "span.hpp"

namespace spamsvm::svm {

// A large array, left uninitialised so that it takes up memory only where it is used. It asks for
// huge pages, which spare scattered accesses most of their page faults and address translations.
template <class T>
class Pages {
public:
    explicit Pages(std::size_t size)
        : size_(size), data_(static_cast<T*>(::operator new(size * sizeof(T), alignment))) {
#ifdef MADV_HUGEPAGE
        madvise(data(), size * sizeof(T), MADV_HUGEPAGE);  // only advice, so failure is harmless
#endif
    }

    T* data() { return data_.get(); }
    std::size_t size() const { return size_; }
    T& operator[](std::size_t i) { return data()[i]; }
    Span<T> view() const { return {data_.get(), size_}; }

private:
    static constexpr std::align_val_t alignment{4096};

    struct Free {
        void operator()(T* start) const { ::operator delete(start, alignment); }
    };

    std::size_t size_;
    std::unique_ptr<T, Free> data_;
};

}  // namespace spamsvm::svm
