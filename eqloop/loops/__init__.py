"""Loop nests and regions of them: one model for scf and affine, sequential and parallel."""
