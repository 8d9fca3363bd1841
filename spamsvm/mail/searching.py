"""Searches in bytes that every message goes through, several times as fast as Python's own."""

from spamsvm.mail._native import count, count_foreign, find

__all__ = ["count", "count_foreign", "find"]
