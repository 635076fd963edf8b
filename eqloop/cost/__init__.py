"""The target machine and the cost model: `rough` prices terms for extraction, and `counted` the code of finalists.

Floats are added with math.fsum, since `sum` rounds differently from Python 3.12 on, and could break a tie another way.
"""
