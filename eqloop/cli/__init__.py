"""The commands: argument parsing over the public API."""
