// Pooling: the mean of each channel over a 14x14 image, with channels last.
func.func @kernel(%X: memref<8x14x14x200xf32>, %Y: memref<8x200xf32>) {
  %k0 = arith.constant 0.0 : f32
  %k0_0051 = arith.constant 0.0051 : f32
  affine.for %n = 0 to 8 {
    affine.for %c = 0 to 200 {
      %0 = affine.for %y = 0 to 14 iter_args(%s_y = %k0) -> (f32) {
        %1 = affine.for %x = 0 to 14 iter_args(%s_x = %s_y) -> (f32) {
          %2 = affine.load %X[%n, %y, %x, %c] : memref<8x14x14x200xf32>
          %3 = arith.addf %s_x, %2 : f32
          affine.yield %3 : f32
        }
        affine.yield %1 : f32
      }
      %4 = arith.mulf %0, %k0_0051 : f32
      affine.store %4, %Y[%n, %c] : memref<8x200xf32>
    }
  }
  return
}
