// Recurrence: a state for each channel decays and takes in the next sample, with run-time sizes.
// shapes: 900x300 300 900x300
func.func @kernel(%X: memref<?x?xf32>, %a: memref<?xf32>, %Y: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k0 = arith.constant 0.0 : f32
  %k0_5 = arith.constant 0.5 : f32
  %T = memref.dim %X, %c0 : memref<?x?xf32>
  %C = memref.dim %X, %c1 : memref<?x?xf32>
  affine.for %c = 0 to %C {
    %0 = affine.for %t = 0 to %T iter_args(%h_t = %k0) -> (f32) {
      %1 = affine.load %a[%c] : memref<?xf32>
      %2 = arith.mulf %1, %k0_5 : f32
      %3 = arith.mulf %h_t, %2 : f32
      %4 = affine.load %X[%t, %c] : memref<?x?xf32>
      %5 = arith.addf %3, %4 : f32
      affine.store %5, %Y[%t, %c] : memref<?x?xf32>
      affine.yield %5 : f32
    }
  }
  return
}
