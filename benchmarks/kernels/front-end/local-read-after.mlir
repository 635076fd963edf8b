// Variables: a product whose last sum is read after the nest.
func.func @kernel(%A: memref<200x220xf32>, %B: memref<220x240xf32>, %O: memref<200x240xf32>, %L: memref<1xf32>) {
  %k0_f32 = arith.constant 0.0 : f32
  %s = memref.alloca() : memref<f32>
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 240 {
      affine.store %k0_f32, %s[] : memref<f32>
      affine.for %k = 0 to 220 {
        %0 = affine.load %s[] : memref<f32>
        %1 = affine.load %A[%i, %k] : memref<200x220xf32>
        %2 = affine.load %B[%k, %j] : memref<220x240xf32>
        %3 = arith.mulf %1, %2 : f32
        %4 = arith.addf %0, %3 : f32
        affine.store %4, %s[] : memref<f32>
      }
      %5 = affine.load %s[] : memref<f32>
      affine.store %5, %O[%i, %j] : memref<200x240xf32>
    }
  }
  %6 = affine.load %s[] : memref<f32>
  affine.store %6, %L[0] : memref<1xf32>
  return
}
