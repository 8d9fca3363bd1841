"""From a message's bytes to its header and the tree of its parts."""
