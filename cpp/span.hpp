#pragma once

#include <cstddef>
#include <vector>

namespace spamsvm {

// A read-only view of an array that someone else owns.
template <class T>
class Span {
public:
    Span() = default;
    Span(const T* data, std::size_t size) : data_(data), size_(size) {}
    Span(const std::vector<T>& values) : Span(values.data(), values.size()) {}

    const T* data() const { return data_; }
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    const T* begin() const { return data_; }
    const T* end() const { return data_ + size_; }
    const T& operator[](std::size_t i) const { return data_[i]; }
    Span slice(std::size_t first, std::size_t last) const { return {data_ + first, last - first}; }

private:
    const T* data_ = nullptr;
    std::size_t size_ = 0;
};

}  // namespace spamsvm
