"""Finds the messages in whatever a mail program left on disk."""
