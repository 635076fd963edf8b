"""Measures a target's weights on this machine."""
