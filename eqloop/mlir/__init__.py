"""MLIR text and the operations in it."""
