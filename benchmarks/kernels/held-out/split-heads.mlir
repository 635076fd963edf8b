// Permutation: the two middle axes of a tensor change places, and a bias is added.
func.func @kernel(%X: memref<4x200x12x32xf32>, %b: memref<12x32xf32>, %Y: memref<4x12x200x32xf32>) {
  affine.for %n = 0 to 4 {
    affine.for %h = 0 to 12 {
      affine.for %t = 0 to 200 {
        affine.for %d = 0 to 32 {
          %0 = affine.load %X[%n, %t, %h, %d] : memref<4x200x12x32xf32>
          %1 = affine.load %b[%h, %d] : memref<12x32xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %Y[%n, %h, %t, %d] : memref<4x12x200x32xf32>
        }
      }
    }
  }
  return
}
