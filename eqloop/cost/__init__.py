"""The target machine, the cost model, and the cheapest variants under it.

Floats are added with math.fsum, since `sum` rounds differently from Python 3.12 on, and could break a tie another way.
"""
