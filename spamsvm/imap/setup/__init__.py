"""Accounts: their settings, finding their server, and their secrets."""
