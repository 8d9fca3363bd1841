"""Accounts: their settings, their secrets, and logging in."""
