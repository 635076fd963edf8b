"""The estimate from a term alone. It adds up over the choices in the term, as extraction needs."""
