// Convolution: nine taps with dilation 2 along a signal of several channels.
func.func @kernel(%signal: memref<14x2019xf32>, %taps: memref<22x14x9xf32>, %out: memref<22x2003xf32>) {
  affine.for %f = 0 to 22 {
    affine.for %x = 0 to 2003 {
      affine.for %c = 0 to 14 {
        affine.for %t = 0 to 9 {
          %0 = affine.load %signal[%c, %x + %t * 2] : memref<14x2019xf32>
          %1 = affine.load %taps[%f, %c, %t] : memref<22x14x9xf32>
          %2 = arith.mulf %0, %1 : f32
          %3 = affine.load %out[%f, %x] : memref<22x2003xf32>
          %4 = arith.addf %3, %2 : f32
          affine.store %4, %out[%f, %x] : memref<22x2003xf32>
        }
      }
    }
  }
  return
}
