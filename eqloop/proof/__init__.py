"""Proves, for all sizes, that a variant runs each instance once and keeps each dependence. It knows no rule."""
