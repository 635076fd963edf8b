// Contraction: y = alpha A x + y, with run-time sizes.
// shapes: 771x613 613 771
// scalars: 0.75
func.func @kernel(%alpha: f32, %A: memref<?x?xf32>, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k0 = arith.constant 0.0 : f32
  %M = memref.dim %A, %c0 : memref<?x?xf32>
  %N = memref.dim %A, %c1 : memref<?x?xf32>
  scf.for %i = %c0 to %M step %c1 {
    %sum = scf.for %j = %c0 to %N step %c1 iter_args(%sum_j = %k0) -> (f32) {
      %0 = memref.load %A[%i, %j] : memref<?x?xf32>
      %1 = memref.load %x[%j] : memref<?xf32>
      %2 = arith.mulf %0, %1 : f32
      %3 = arith.addf %sum_j, %2 : f32
      scf.yield %3 : f32
    }
    %4 = arith.mulf %alpha, %sum : f32
    %5 = memref.load %y[%i] : memref<?xf32>
    %6 = arith.addf %5, %4 : f32
    memref.store %6, %y[%i] : memref<?xf32>
  }
  return
}
