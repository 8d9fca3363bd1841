"""What is said to an IMAP server, and how its answers are read."""
