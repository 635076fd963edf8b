// Triangular: C += S B, where only the lower triangle of the symmetric S is stored.
func.func @kernel(%S: memref<190x190xf64>, %B: memref<190x226xf64>, %C: memref<190x226xf64>) {
  affine.for %i = 0 to 190 {
    affine.for %j = 0 to 226 {
      affine.for %k = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %0 = affine.load %S[%i, %k] : memref<190x190xf64>
        %1 = affine.load %B[%k, %j] : memref<190x226xf64>
        %2 = arith.mulf %0, %1 : f64
        %3 = affine.load %C[%i, %j] : memref<190x226xf64>
        %4 = arith.addf %3, %2 : f64
        affine.store %4, %C[%i, %j] : memref<190x226xf64>
      }
      affine.for %k = affine_map<(i) -> (i + 1)>(%i) to 190 {
        %5 = affine.load %S[%k, %i] : memref<190x190xf64>
        %6 = affine.load %B[%k, %j] : memref<190x226xf64>
        %7 = arith.mulf %5, %6 : f64
        %8 = affine.load %C[%i, %j] : memref<190x226xf64>
        %9 = arith.addf %8, %7 : f64
        affine.store %9, %C[%i, %j] : memref<190x226xf64>
      }
    }
  }
  return
}
