// Contraction: C += A B, where B is larger than a second cache.
func.func @kernel(%A: memref<210x700xf64>, %B: memref<700x900xf64>, %C: memref<210x900xf64>) {
  affine.for %i = 0 to 210 {
    affine.for %k = 0 to 700 {
      affine.for %j = 0 to 900 {
        %0 = affine.load %C[%i, %j] : memref<210x900xf64>
        %1 = affine.load %A[%i, %k] : memref<210x700xf64>
        %2 = affine.load %B[%k, %j] : memref<700x900xf64>
        %3 = arith.mulf %1, %2 : f64
        %4 = arith.addf %0, %3 : f64
        affine.store %4, %C[%i, %j] : memref<210x900xf64>
      }
    }
  }
  return
}
