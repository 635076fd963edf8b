// Branches: a product that skips the loop for each negative factor.
func.func @kernel(%A: memref<200x220xf32>, %B: memref<220x240xf32>, %O: memref<200x240xf32>) {
  %k1_f32 = arith.constant 1.0 : f32
  affine.for %i = 0 to 200 {
    affine.for %k = 0 to 220 {
      %0 = affine.load %A[%i, %k] : memref<200x220xf32>
      %1 = arith.cmpf ogt, %0, %k1_f32 : f32
      scf.if %1 {
        affine.for %j = 0 to 240 {
          %2 = affine.load %O[%i, %j] : memref<200x240xf32>
          %3 = affine.load %A[%i, %k] : memref<200x220xf32>
          %4 = affine.load %B[%k, %j] : memref<220x240xf32>
          %5 = arith.mulf %3, %4 : f32
          %6 = arith.addf %2, %5 : f32
          affine.store %6, %O[%i, %j] : memref<200x240xf32>
        }
      }
    }
  }
  return
}
