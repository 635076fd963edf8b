"""Loop nests: one model for scf and affine, sequential and parallel."""
