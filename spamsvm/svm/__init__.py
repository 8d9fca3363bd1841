"""Support vector machines: plain calls in `solvers`, and a scikit-learn estimator for each."""
