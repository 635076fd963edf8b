// Convolution: the gradient of a filter of five taps, for each pair of channels.
func.func @kernel(%X: memref<1004x24xf32>, %G: memref<1000x40xf32>, %W: memref<5x24x40xf32>) {
  affine.for %t = 0 to 5 {
    affine.for %c = 0 to 24 {
      affine.for %f = 0 to 40 {
        affine.for %x = 0 to 1000 {
          %0 = affine.load %W[%t, %c, %f] : memref<5x24x40xf32>
          %1 = affine.load %X[%x + %t, %c] : memref<1004x24xf32>
          %2 = affine.load %G[%x, %f] : memref<1000x40xf32>
          %3 = arith.mulf %1, %2 : f32
          %4 = arith.addf %0, %3 : f32
          affine.store %4, %W[%t, %c, %f] : memref<5x24x40xf32>
        }
      }
    }
  }
  return
}
