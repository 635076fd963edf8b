// Variables: a product in blocks of eight columns, each summed in a local array.
func.func @kernel(%A: memref<200x220xf32>, %B: memref<220x240xf32>, %O: memref<200x240xf32>) {
  %k0_f32 = arith.constant 0.0 : f32
  %a = memref.alloca() : memref<8xf32>
  affine.for %i = 0 to 200 {
    affine.for %b = 0 to 30 {
      affine.for %c = 0 to 8 {
        affine.store %k0_f32, %a[%c] : memref<8xf32>
      }
      affine.for %k = 0 to 220 {
        affine.for %c = 0 to 8 {
          %0 = affine.load %a[%c] : memref<8xf32>
          %1 = affine.load %A[%i, %k] : memref<200x220xf32>
          %2 = affine.load %B[%k, %b * 8 + %c] : memref<220x240xf32>
          %3 = arith.mulf %1, %2 : f32
          %4 = arith.addf %0, %3 : f32
          affine.store %4, %a[%c] : memref<8xf32>
        }
      }
      affine.for %c = 0 to 8 {
        %5 = affine.load %a[%c] : memref<8xf32>
        affine.store %5, %O[%i, %b * 8 + %c] : memref<200x240xf32>
      }
    }
  }
  return
}
