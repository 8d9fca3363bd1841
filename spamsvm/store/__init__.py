"""What is kept: the samples, the cache and the history, and the transaction that changes them."""
