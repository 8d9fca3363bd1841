#pragma once

#include <pybind11/pybind11.h>

#include "features/feature_set.hpp"
#include "span.hpp"

namespace spamsvm::bindings {

// A vector or a list of terms crosses the boundary as bytes.
inline Span<features::Id> ids_in(const pybind11::bytes& vector) {
    const std::string_view bytes = vector;
    return {reinterpret_cast<const features::Id*>(bytes.data()),
            bytes.size() / sizeof(features::Id)};
}

void bind_terms(pybind11::module_& module);

}  // namespace spamsvm::bindings
