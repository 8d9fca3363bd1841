#include "bindings/svm.hpp"

PYBIND11_MODULE(_native, module) {
    module.doc() = "The C++ solvers. spamsvm.svm.solvers is their documented front.";
    spamsvm::bindings::bind_linear(module);
    spamsvm::bindings::bind_kernel(module);
}
