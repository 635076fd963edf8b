// Pooling: the least of each 2x4 window of an integer image, with channels last.
func.func @kernel(%X: memref<128x256x24xi32>, %Y: memref<64x64x24xi32>) {
  affine.for %y = 0 to 64 {
    affine.for %x = 0 to 64 {
      affine.for %c = 0 to 24 {
        affine.for %v = 0 to 2 {
          affine.for %u = 0 to 4 {
            %0 = affine.load %Y[%y, %x, %c] : memref<64x64x24xi32>
            %1 = affine.load %X[%y * 2 + %v, %x * 4 + %u, %c] : memref<128x256x24xi32>
            %2 = arith.minsi %0, %1 : i32
            affine.store %2, %Y[%y, %x, %c] : memref<64x64x24xi32>
          }
        }
      }
    }
  }
  return
}
