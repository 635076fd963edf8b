// Contraction: a score for each pair of rows, through a weight for each feature.
func.func @kernel(%X: memref<140x90xf64>, %Y: memref<160x90xf64>, %w: memref<90xf64>, %S: memref<140x160xf64>) {
  affine.for %i = 0 to 140 {
    affine.for %j = 0 to 160 {
      affine.for %k = 0 to 90 {
        %0 = affine.load %S[%i, %j] : memref<140x160xf64>
        %1 = affine.load %X[%i, %k] : memref<140x90xf64>
        %2 = affine.load %w[%k] : memref<90xf64>
        %3 = arith.mulf %1, %2 : f64
        %4 = affine.load %Y[%j, %k] : memref<160x90xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = arith.addf %0, %5 : f64
        affine.store %6, %S[%i, %j] : memref<140x160xf64>
      }
    }
  }
  return
}
