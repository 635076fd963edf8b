"""Decides what happens to each nest of a file: by search, by a fixed mode, or by a schedule."""
