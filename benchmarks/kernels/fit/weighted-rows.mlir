// Contraction: each row of Y starts from a bias, and then adds up weighted rows of X.
func.func @kernel(%W: memref<310x370xf64>, %X: memref<370x420xf64>, %bias: memref<420xf64>, %Y: memref<310x420xf64>) {
  affine.for %i = 0 to 310 {
    affine.for %j = 0 to 420 {
      %0 = affine.load %bias[%j] : memref<420xf64>
      affine.store %0, %Y[%i, %j] : memref<310x420xf64>
    }
    affine.for %k = 0 to 370 {
      affine.for %j = 0 to 420 {
        %1 = affine.load %W[%i, %k] : memref<310x370xf64>
        %2 = affine.load %X[%k, %j] : memref<370x420xf64>
        %3 = affine.load %Y[%i, %j] : memref<310x420xf64>
        %4 = arith.mulf %1, %2 : f64
        %5 = arith.addf %3, %4 : f64
        affine.store %5, %Y[%i, %j] : memref<310x420xf64>
      }
    }
  }
  return
}
