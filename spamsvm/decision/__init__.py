"""From a raw message to its verdict, the cause of that, and the words and headers for both."""
