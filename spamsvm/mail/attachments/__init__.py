"""Readers of attached files. Each imports its library, which is slow, so import it on need."""
