"""All that scoring needs: the model file, its settings and cut-offs, verdicts and headers."""
