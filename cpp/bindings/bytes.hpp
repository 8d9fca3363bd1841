#pragma once

#include <pybind11/pybind11.h>

#include <string_view>

namespace spamsvm::bindings {

namespace py = pybind11;

// Valid while the bytes live. pybind11's own conversion would slow every message.
inline std::string_view bytes_in(const py::bytes& bytes) {
    return {PyBytes_AS_STRING(bytes.ptr()),
            static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

}  // namespace spamsvm::bindings
