// Elementwise: a matrix decays, and gains the outer product of two vectors.
func.func @kernel(%M: memref<600x530xf32>, %u: memref<600xf32>, %v: memref<530xf32>) {
  %k0_9 = arith.constant 0.9 : f32
  affine.for %j = 0 to 530 {
    affine.for %i = 0 to 600 {
      %0 = affine.load %M[%i, %j] : memref<600x530xf32>
      %1 = arith.mulf %0, %k0_9 : f32
      %2 = affine.load %u[%i] : memref<600xf32>
      %3 = affine.load %v[%j] : memref<530xf32>
      %4 = arith.mulf %2, %3 : f32
      %5 = arith.addf %1, %4 : f32
      affine.store %5, %M[%i, %j] : memref<600x530xf32>
    }
  }
  return
}
