"""What a person's mailbox says of each message: the one rule, and where mail is filed."""
