"""The spamd protocol, so that no message pays for starting Python."""
