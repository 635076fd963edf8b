// Sums: the greatest magnitude in each row, as a parallel reduction.
func.func @kernel(%X: memref<256x1000xf32>, %M: memref<256xf32>) {
  affine.parallel (%i) = (0) to (256) {
    %most = affine.parallel (%j) = (0) to (1000) reduce ("maximumf") -> f32 {
      %x = affine.load %X[%i, %j] : memref<256x1000xf32>
      %size = math.absf %x : f32
      affine.yield %size : f32
    }
    affine.store %most, %M[%i] : memref<256xf32>
  }
  return
}
