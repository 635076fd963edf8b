"""From a variant to MLIR text: copies expanded, SSA rebuilt, values kept in registers, guards added."""
