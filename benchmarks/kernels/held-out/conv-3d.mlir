// Convolution: a 3x3x3 window over one channel.
func.func @kernel(%X: memref<42x50x66xf64>, %W: memref<3x3x3xf64>, %Y: memref<40x48x64xf64>) {
  affine.for %z = 0 to 40 {
    affine.for %y = 0 to 48 {
      affine.for %x = 0 to 64 {
        affine.for %w = 0 to 3 {
          affine.for %v = 0 to 3 {
            affine.for %u = 0 to 3 {
              %0 = affine.load %Y[%z, %y, %x] : memref<40x48x64xf64>
              %1 = affine.load %X[%z + %w, %y + %v, %x + %u] : memref<42x50x66xf64>
              %2 = affine.load %W[%w, %v, %u] : memref<3x3x3xf64>
              %3 = arith.mulf %1, %2 : f64
              %4 = arith.addf %0, %3 : f64
              affine.store %4, %Y[%z, %y, %x] : memref<40x48x64xf64>
            }
          }
        }
      }
    }
  }
  return
}
