"""The server, so that no message pays for starting Python: a shared core, and two protocols."""
