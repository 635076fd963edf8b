// Contraction: one min-plus product of integer matrices, as in shortest paths, with run-time sizes.
// shapes: 181x203 203x219 181x219
func.func @kernel(%A: memref<?x?xi32>, %B: memref<?x?xi32>, %C: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %M = memref.dim %A, %c0 : memref<?x?xi32>
  %K = memref.dim %A, %c1 : memref<?x?xi32>
  %N = memref.dim %B, %c1 : memref<?x?xi32>
  scf.for %i = %c0 to %M step %c1 {
    scf.for %j = %c0 to %N step %c1 {
      %best = memref.load %C[%i, %j] : memref<?x?xi32>
      %best_1 = scf.for %k = %c0 to %K step %c1 iter_args(%best_k = %best) -> (i32) {
        %0 = memref.load %A[%i, %k] : memref<?x?xi32>
        %1 = memref.load %B[%k, %j] : memref<?x?xi32>
        %2 = arith.addi %0, %1 : i32
        %3 = arith.minsi %best_k, %2 : i32
        scf.yield %3 : i32
      }
      memref.store %best_1, %C[%i, %j] : memref<?x?xi32>
    }
  }
  return
}
