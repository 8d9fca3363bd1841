"""Support vector machines: plain calls in `solvers`, estimators in `linear` and `kernel`."""
