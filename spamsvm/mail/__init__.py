"""Mailboxes to raw messages, raw messages to `Message`, and verdict headers. Knows no SVM."""
