#pragma once

#include <pybind11/pybind11.h>

#include <vector>

#include "features/body.hpp"

namespace spamsvm::bindings {

// A message as it was read.
struct Views {
    std::vector<features::Id> ids;
    features::Prose prose;
};

features::FeatureSet& reused_feature_set();

void bind_views(pybind11::module_& module);

}  // namespace spamsvm::bindings
