"""`Message` to sparse vector, and back to readable names. Knows no files."""
