"""The estimate from the code that the emitter makes of a variant."""
