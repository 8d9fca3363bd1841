"""The files that scoring reads: the model, its settings and cut-offs, and the sorter."""
