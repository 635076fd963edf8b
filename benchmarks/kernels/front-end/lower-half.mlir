// Branches: a triangle that is cut out of a square by a test.
func.func @kernel(%A: memref<220x240xf32>, %O: memref<240x240xf32>) {
  affine.for %i = 0 to 240 {
    affine.for %j = 0 to 240 {
      %0 = arith.cmpi sle, %j, %i : index
      scf.if %0 {
        affine.for %k = 0 to 220 {
          %1 = affine.load %O[%i, %j] : memref<240x240xf32>
          %2 = affine.load %A[%k, %i] : memref<220x240xf32>
          %3 = affine.load %A[%k, %j] : memref<220x240xf32>
          %4 = arith.mulf %2, %3 : f32
          %5 = arith.addf %1, %4 : f32
          affine.store %5, %O[%i, %j] : memref<240x240xf32>
        }
      }
    }
  }
  return
}
