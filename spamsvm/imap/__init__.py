"""A spam filter for an IMAP account. Start reading at passes.py; docs/imap.md is the manual."""
