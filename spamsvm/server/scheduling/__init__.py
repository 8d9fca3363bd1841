"""Where and when a message is judged, so that costly mail holds up no other."""
