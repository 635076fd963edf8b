// Branches: a product that skips the loop for each zero, as the reference BLAS does.
func.func @kernel(%A: memref<200x220xf64>, %B: memref<220x240xf64>, %O: memref<200x240xf64>) {
  %k0_f64 = arith.constant 0.0 : f64
  %t = memref.alloca() : memref<f64>
  affine.for %i = 0 to 200 {
    affine.for %k = 0 to 220 {
      %0 = affine.load %A[%i, %k] : memref<200x220xf64>
      %1 = arith.cmpf une, %0, %k0_f64 : f64
      scf.if %1 {
        %2 = affine.load %A[%i, %k] : memref<200x220xf64>
        affine.store %2, %t[] : memref<f64>
        affine.for %j = 0 to 240 {
          %3 = affine.load %O[%i, %j] : memref<200x240xf64>
          %4 = affine.load %t[] : memref<f64>
          %5 = affine.load %B[%k, %j] : memref<220x240xf64>
          %6 = arith.mulf %4, %5 : f64
          %7 = arith.addf %3, %6 : f64
          affine.store %7, %O[%i, %j] : memref<200x240xf64>
        }
      }
    }
  }
  return
}
