"""The target machine, the cost model, and the cheapest variants under it."""
