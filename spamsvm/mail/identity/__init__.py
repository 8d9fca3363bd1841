"""The form in which a message is stored, and the identity that all its copies share."""
