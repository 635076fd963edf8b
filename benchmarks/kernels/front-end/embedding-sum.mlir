// Subscripts from memory: a weighted sum of chosen rows.
func.func @kernel(%I: memref<200x30xi32>, %W: memref<200x30xf32>, %E: memref<512x128xf32>, %O: memref<200x128xf32>) {
  %k511_i32 = arith.constant 511 : i32
  affine.for %b = 0 to 200 {
    affine.for %d = 0 to 128 {
      affine.for %k = 0 to 30 {
        %0 = affine.load %O[%b, %d] : memref<200x128xf32>
        %1 = affine.load %W[%b, %k] : memref<200x30xf32>
        %2 = affine.load %I[%b, %k] : memref<200x30xi32>
        %3 = arith.andi %2, %k511_i32 : i32
        %4 = arith.index_cast %3 : i32 to index
        %5 = memref.load %E[%4, %d] : memref<512x128xf32>
        %6 = arith.mulf %1, %5 : f32
        %7 = arith.addf %0, %6 : f32
        affine.store %7, %O[%b, %d] : memref<200x128xf32>
      }
    }
  }
  return
}
