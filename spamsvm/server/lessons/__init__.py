"""Corrections that come to the server, from clients or as files."""
