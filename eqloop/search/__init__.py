"""From a nest and its facts, through the e-graph, to the space of its variants."""
