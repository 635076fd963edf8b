// Contraction: C = A transpose(B), with run-time sizes. Both operands are contiguous along the sum.
// shapes: 197x173 229x173 197x229
func.func @kernel(%A: memref<?x?xf64>, %B: memref<?x?xf64>, %C: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k0 = arith.constant 0.0 : f64
  %M = memref.dim %A, %c0 : memref<?x?xf64>
  %N = memref.dim %B, %c0 : memref<?x?xf64>
  %K = memref.dim %A, %c1 : memref<?x?xf64>
  scf.for %i = %c0 to %M step %c1 {
    scf.for %j = %c0 to %N step %c1 {
      %sum = scf.for %k = %c0 to %K step %c1 iter_args(%sum_k = %k0) -> (f64) {
        %0 = memref.load %A[%i, %k] : memref<?x?xf64>
        %1 = memref.load %B[%j, %k] : memref<?x?xf64>
        %2 = arith.mulf %0, %1 : f64
        %3 = arith.addf %sum_k, %2 : f64
        scf.yield %3 : f64
      }
      memref.store %sum, %C[%i, %j] : memref<?x?xf64>
    }
  }
  return
}
