"""Facts about a nest: value bounds, effects, aliasing and dependences."""
