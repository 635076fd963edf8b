// Permutation: four planes are interleaved, with a weight for each.
func.func @kernel(%P: memref<4x360x480xf32>, %w: memref<4xf32>, %Q: memref<360x480x4xf32>) {
  affine.for %c = 0 to 4 {
    affine.for %y = 0 to 360 {
      affine.for %x = 0 to 480 {
        %0 = affine.load %P[%c, %y, %x] : memref<4x360x480xf32>
        %1 = affine.load %w[%c] : memref<4xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %Q[%y, %x, %c] : memref<360x480x4xf32>
      }
    }
  }
  return
}
