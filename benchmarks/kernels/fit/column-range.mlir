// Reduction: the least and the greatest integer of each column, with run-time sizes.
// shapes: 853x701 701 701
func.func @kernel(%A: memref<?x?xi32>, %lows: memref<?xi32>, %highs: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %M = memref.dim %A, %c0 : memref<?x?xi32>
  %N = memref.dim %A, %c1 : memref<?x?xi32>
  scf.for %j = %c0 to %N step %c1 {
    %low = memref.load %A[%c0, %j] : memref<?x?xi32>
    %low_1, %high = scf.for %i = %c1 to %M step %c1 iter_args(%low_i = %low, %high_i = %low) -> (i32, i32) {
      %cell = memref.load %A[%i, %j] : memref<?x?xi32>
      %0 = arith.minsi %low_i, %cell : i32
      %1 = arith.maxsi %high_i, %cell : i32
      scf.yield %0, %1 : i32, i32
    }
    memref.store %low_1, %lows[%j] : memref<?xi32>
    memref.store %high, %highs[%j] : memref<?xi32>
  }
  return
}
