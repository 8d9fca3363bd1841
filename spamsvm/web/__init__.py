"""The page on which to see what the filter did. It calls `actions`, and holds no logic."""
