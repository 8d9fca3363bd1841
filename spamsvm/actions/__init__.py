"""One file for each thing that a user can ask for. Every way in goes through these."""
