"""Checks rules, their compositions and the analyses, by interpreting generated programs."""
