#pragma once

#include <pybind11/pybind11.h>

#include "svm/core/interrupt.hpp"

namespace spamsvm::bindings {

// Runs Python's signal handlers now and then, so that Ctrl-C raises KeyboardInterrupt.
inline svm::Interrupt on_signals() {
    return svm::Interrupt([] {
        const pybind11::gil_scoped_acquire acquire;
        if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
    });
}

}  // namespace spamsvm::bindings
