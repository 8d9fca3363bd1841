"""What single estimators work out in Python, above the C++ solvers."""
