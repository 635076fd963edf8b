// Normalisation: each column to unit length, with run-time sizes.
// shapes: 387x451 387x451
func.func @kernel(%X: memref<?x?xf64>, %Y: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tiny = arith.constant 1.0e-12 : f64
  %M = memref.dim %X, %c0 : memref<?x?xf64>
  %N = memref.dim %X, %c1 : memref<?x?xf64>
  scf.for %j = %c0 to %N step %c1 {
    %squares = scf.for %i = %c0 to %M step %c1 iter_args(%squares_i = %tiny) -> (f64) {
      %0 = memref.load %X[%i, %j] : memref<?x?xf64>
      %1 = arith.mulf %0, %0 : f64
      %2 = arith.addf %squares_i, %1 : f64
      scf.yield %2 : f64
    }
    %length = math.sqrt %squares : f64
    scf.for %i = %c0 to %M step %c1 {
      %3 = memref.load %X[%i, %j] : memref<?x?xf64>
      %4 = arith.divf %3, %length : f64
      memref.store %4, %Y[%i, %j] : memref<?x?xf64>
    }
  }
  return
}
