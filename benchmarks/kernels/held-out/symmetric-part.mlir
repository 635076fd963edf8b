// Permutation: a matrix is averaged with its transpose.
func.func @kernel(%A: memref<750x750xf64>, %S: memref<750x750xf64>) {
  %k0_5 = arith.constant 0.5 : f64
  affine.for %i = 0 to 750 {
    affine.for %j = 0 to 750 {
      %0 = affine.load %A[%i, %j] : memref<750x750xf64>
      %1 = affine.load %A[%j, %i] : memref<750x750xf64>
      %2 = arith.addf %0, %1 : f64
      %3 = arith.mulf %2, %k0_5 : f64
      affine.store %3, %S[%i, %j] : memref<750x750xf64>
    }
  }
  return
}
