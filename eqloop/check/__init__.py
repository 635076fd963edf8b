"""The interpreter, and the checks that are built on it."""
