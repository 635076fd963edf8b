"""Measurements of eqloop, run from the top of the repository with `python -m benchmarks.NAME`."""
