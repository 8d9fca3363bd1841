"""A spam filter built on support vector machines."""

__version__ = "0.1.0"
