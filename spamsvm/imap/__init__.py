"""A spam filter for an IMAP account. docs/imap.md is the manual."""
