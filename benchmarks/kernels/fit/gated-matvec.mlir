// Contraction: two matrices meet one vector, and the two results are multiplied.
func.func @kernel(%gate: memref<733x520xf32>, %up: memref<733x520xf32>, %x: memref<520xf32>, %y: memref<733xf32>) {
  %k0 = arith.constant 0.0 : f32
  affine.for %i = 0 to 733 {
    %g, %u = affine.for %j = 0 to 520 iter_args(%g_j = %k0, %u_j = %k0) -> (f32, f32) {
      %0 = affine.load %x[%j] : memref<520xf32>
      %1 = affine.load %gate[%i, %j] : memref<733x520xf32>
      %2 = arith.mulf %1, %0 : f32
      %3 = arith.addf %g_j, %2 : f32
      %4 = affine.load %up[%i, %j] : memref<733x520xf32>
      %5 = arith.mulf %4, %0 : f32
      %6 = arith.addf %u_j, %5 : f32
      affine.yield %3, %6 : f32, f32
    }
    %7 = arith.mulf %g, %u : f32
    affine.store %7, %y[%i] : memref<733xf32>
  }
  return
}
