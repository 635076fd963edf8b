// Normalisation: each row by its root mean square, then by a gain.
func.func @kernel(%X: memref<384x768xf32>, %g: memref<768xf32>, %Y: memref<384x768xf32>) {
  %k0_001 = arith.constant 0.001 : f32
  %k0_0013 = arith.constant 0.0013 : f32
  affine.for %i = 0 to 384 {
    %0 = affine.for %j = 0 to 768 iter_args(%s_j = %k0_001) -> (f32) {
      %1 = affine.load %X[%i, %j] : memref<384x768xf32>
      %2 = affine.load %X[%i, %j] : memref<384x768xf32>
      %3 = arith.mulf %1, %2 : f32
      %4 = arith.addf %s_j, %3 : f32
      affine.yield %4 : f32
    }
    %5 = arith.mulf %0, %k0_0013 : f32
    %6 = math.sqrt %5 : f32
    affine.for %k = 0 to 768 {
      %7 = affine.load %X[%i, %k] : memref<384x768xf32>
      %8 = arith.divf %7, %6 : f32
      %9 = affine.load %g[%k] : memref<768xf32>
      %10 = arith.mulf %8, %9 : f32
      affine.store %10, %Y[%i, %k] : memref<384x768xf32>
    }
  }
  return
}
