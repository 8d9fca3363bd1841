// Arrays cross the boundary by the buffer protocol, so that the extensions need no numpy.
#pragma once

#include <pybind11/pybind11.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "span.hpp"

namespace spamsvm::bindings {

namespace py = pybind11;

// A read-only, flat, contiguous array of T that keeps its owner alive. Destroy it with the GIL.
template <class T>
class Borrowed {
public:
    Borrowed(const py::buffer& source, const char* name) : info_(source.request()) {
        const bool flat = info_.ndim == 1 && (info_.size < 2 || info_.strides[0] == info_.itemsize);
        const bool aligned =
            info_.size == 0 || reinterpret_cast<std::uintptr_t>(info_.ptr) % alignof(T) == 0;
        if (!flat || !aligned || !info_.item_type_is_equivalent_to<T>()) {
            throw std::invalid_argument(std::string(name) +
                                        " must be a contiguous array of type '" +
                                        py::format_descriptor<T>::format() + "'");
        }
    }

    const T* data() const { return static_cast<const T*>(info_.ptr); }
    std::size_t size() const { return static_cast<std::size_t>(info_.size); }
    const T* begin() const { return data(); }
    const T* end() const { return data() + size(); }

private:
    py::buffer_info info_;
};

template <class T>
Span<T> span(const Borrowed<T>& array) {
    return {array.data(), array.size()};
}

template <class Work>
auto without_gil(const Work& work) {
    const py::gil_scoped_release release;
    return work();
}

template <class T>
py::bytes packed(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// A copy of `values` as a typed memoryview.
template <class T>
py::object to_memoryview(const std::vector<T>& values) {
    const py::bytearray bytes(reinterpret_cast<const char*>(values.data()),
                              values.size() * sizeof(T));
    return py::memoryview(bytes).attr("cast")(py::format_descriptor<T>::format());
}

}  // namespace spamsvm::bindings
