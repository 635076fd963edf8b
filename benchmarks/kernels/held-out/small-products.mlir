// Contraction: many products of 12x12 matrices.
func.func @kernel(%A: memref<700x12x12xf64>, %B: memref<700x12x12xf64>, %C: memref<700x12x12xf64>) {
  affine.for %n = 0 to 700 {
    affine.for %i = 0 to 12 {
      affine.for %j = 0 to 12 {
        affine.for %k = 0 to 12 {
          %0 = affine.load %C[%n, %i, %j] : memref<700x12x12xf64>
          %1 = affine.load %A[%n, %i, %k] : memref<700x12x12xf64>
          %2 = affine.load %B[%n, %k, %j] : memref<700x12x12xf64>
          %3 = arith.mulf %1, %2 : f64
          %4 = arith.addf %0, %3 : f64
          affine.store %4, %C[%n, %i, %j] : memref<700x12x12xf64>
        }
      }
    }
  }
  return
}
