"""Measures the filter on labelled mail: cross-validation, replay, metrics and the report."""
