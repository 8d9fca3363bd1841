"""What the estimators share: base classes, and the checks of input and parameters."""
