"""Sockets: listening, one client's connection, and the memory that clients share."""
