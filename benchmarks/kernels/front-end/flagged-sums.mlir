// Branches: the inner loops run only under a flag.
// scalars: 1
func.func @kernel(%flag: i32, %A: memref<200x220xf32>, %B: memref<220x240xf32>, %O: memref<200x240xf32>) {
  %k0_i32 = arith.constant 0 : i32
  %k0_f32 = arith.constant 0.0 : f32
  %s = memref.alloca() : memref<f32>
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 240 {
      %0 = arith.cmpi sgt, %flag, %k0_i32 : i32
      scf.if %0 {
        affine.store %k0_f32, %s[] : memref<f32>
        affine.for %k = 0 to 220 {
          %1 = affine.load %s[] : memref<f32>
          %2 = affine.load %A[%i, %k] : memref<200x220xf32>
          %3 = affine.load %B[%k, %j] : memref<220x240xf32>
          %4 = arith.mulf %2, %3 : f32
          %5 = arith.addf %1, %4 : f32
          affine.store %5, %s[] : memref<f32>
        }
        %6 = affine.load %s[] : memref<f32>
        affine.store %6, %O[%i, %j] : memref<200x240xf32>
      }
    }
  }
  return
}
