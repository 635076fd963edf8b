// Elementwise: three arrays, together larger than any cache.
func.func @kernel(%A: memref<1500x2000xf64>, %B: memref<1500x2000xf64>, %C: memref<1500x2000xf64>) {
  %k1_5 = arith.constant 1.5 : f64
  affine.for %i = 0 to 1500 {
    affine.for %j = 0 to 2000 {
      %0 = affine.load %B[%i, %j] : memref<1500x2000xf64>
      %1 = affine.load %C[%i, %j] : memref<1500x2000xf64>
      %2 = arith.mulf %1, %k1_5 : f64
      %3 = arith.addf %0, %2 : f64
      affine.store %3, %A[%i, %j] : memref<1500x2000xf64>
    }
  }
  return
}
