// Normalisation: the mean and the variance of each column, with run-time sizes.
// shapes: 1000x420 420 420
func.func @kernel(%X: memref<?x?xf32>, %mean: memref<?xf32>, %var: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k0 = arith.constant 0.0 : f32
  %k0_001 = arith.constant 0.001 : f32
  %R = memref.dim %X, %c0 : memref<?x?xf32>
  %C = memref.dim %X, %c1 : memref<?x?xf32>
  affine.for %j = 0 to %C {
    %0 = affine.for %i = 0 to %R iter_args(%s_i = %k0) -> (f32) {
      %1 = affine.load %X[%i, %j] : memref<?x?xf32>
      %2 = arith.addf %s_i, %1 : f32
      affine.yield %2 : f32
    }
    %3 = arith.mulf %0, %k0_001 : f32
    affine.store %3, %mean[%j] : memref<?xf32>
    %4 = affine.for %r = 0 to %R iter_args(%q_r = %k0) -> (f32) {
      %5 = affine.load %X[%r, %j] : memref<?x?xf32>
      %6 = arith.subf %5, %3 : f32
      %7 = arith.mulf %6, %6 : f32
      %8 = arith.addf %q_r, %7 : f32
      affine.yield %8 : f32
    }
    affine.store %4, %var[%j] : memref<?xf32>
  }
  return
}
