// Pooling: the sum of each channel over the batch and the whole image, in NCHW.
func.func @kernel(%X: memref<6x88x29x41xf32>, %sums: memref<88xf32>) {
  affine.for %n = 0 to 6 {
    affine.for %c = 0 to 88 {
      affine.for %y = 0 to 29 {
        affine.for %x = 0 to 41 {
          %0 = affine.load %X[%n, %c, %y, %x] : memref<6x88x29x41xf32>
          %1 = affine.load %sums[%c] : memref<88xf32>
          %2 = arith.addf %1, %0 : f32
          affine.store %2, %sums[%c] : memref<88xf32>
        }
      }
    }
  }
  return
}
