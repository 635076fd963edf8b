// Reduction: the sum of absolute differences of two images, for each 8x8 block.
func.func @kernel(%A: memref<480x640xi32>, %B: memref<480x640xi32>, %D: memref<60x80xi32>) {
  %k0 = arith.constant 0 : i32
  affine.for %y = 0 to 60 {
    affine.for %x = 0 to 80 {
      %0 = affine.for %v = 0 to 8 iter_args(%s_v = %k0) -> (i32) {
        %1 = affine.for %u = 0 to 8 iter_args(%s_u = %s_v) -> (i32) {
          %2 = affine.load %A[%y * 8 + %v, %x * 8 + %u] : memref<480x640xi32>
          %3 = affine.load %B[%y * 8 + %v, %x * 8 + %u] : memref<480x640xi32>
          %4 = arith.subi %2, %3 : i32
          %5 = math.absi %4 : i32
          %6 = arith.addi %s_u, %5 : i32
          affine.yield %6 : i32
        }
        affine.yield %1 : i32
      }
      affine.store %0, %D[%y, %x] : memref<60x80xi32>
    }
  }
  return
}
