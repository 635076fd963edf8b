// Convolution: 1x1 with channels first, followed by a clamp.
func.func @kernel(%X: memref<40x28x28xf32>, %W: memref<72x40xf32>, %Y: memref<72x28x28xf32>) {
  %k41 = arith.constant 41.0 : f32
  affine.for %f = 0 to 72 {
    affine.for %y = 0 to 28 {
      affine.for %x = 0 to 28 {
        affine.for %c = 0 to 40 {
          %0 = affine.load %Y[%f, %y, %x] : memref<72x28x28xf32>
          %1 = affine.load %W[%f, %c] : memref<72x40xf32>
          %2 = affine.load %X[%c, %y, %x] : memref<40x28x28xf32>
          %3 = arith.mulf %1, %2 : f32
          %4 = arith.addf %0, %3 : f32
          affine.store %4, %Y[%f, %y, %x] : memref<72x28x28xf32>
        }
        %5 = affine.load %Y[%f, %y, %x] : memref<72x28x28xf32>
        %6 = arith.minimumf %5, %k41 : f32
        affine.store %6, %Y[%f, %y, %x] : memref<72x28x28xf32>
      }
    }
  }
  return
}
