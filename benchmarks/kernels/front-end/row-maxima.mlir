// Sums: the NaN-aware maximum of each row, kept in memory.
func.func @kernel(%X: memref<256x1000xf32>, %M: memref<256xf32>) {
  affine.for %i = 0 to 256 {
    affine.for %j = 0 to 1000 {
      %0 = affine.load %M[%i] : memref<256xf32>
      %1 = affine.load %X[%i, %j] : memref<256x1000xf32>
      %2 = arith.maximumf %0, %1 : f32
      affine.store %2, %M[%i] : memref<256xf32>
    }
  }
  return
}
