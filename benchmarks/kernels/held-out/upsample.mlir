// Elementwise: each pixel becomes two by two, each with a weight.
func.func @kernel(%X: memref<8x120x160xf32>, %w: memref<2x2xf32>, %Y: memref<8x240x320xf32>) {
  affine.for %c = 0 to 8 {
    affine.for %y = 0 to 120 {
      affine.for %x = 0 to 160 {
        affine.for %v = 0 to 2 {
          affine.for %u = 0 to 2 {
            %0 = affine.load %X[%c, %y, %x] : memref<8x120x160xf32>
            %1 = affine.load %w[%v, %u] : memref<2x2xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %Y[%c, %y * 2 + %v, %x * 2 + %u] : memref<8x240x320xf32>
          }
        }
      }
    }
  }
  return
}
