"""From samples to a model: the fit, cross-validation, tuning and incremental fits."""
