// Recurrence: a running filter along each row, and independent divisions in the same body.
func.func @kernel(%S: memref<410x900xf64>, %X: memref<410x900xf64>, %Y: memref<410x900xf64>) {
  %k0_25 = arith.constant 0.25 : f64
  affine.for %i = 0 to 410 {
    affine.for %j = 1 to 900 {
      %0 = affine.load %X[%i, %j] : memref<410x900xf64>
      %1 = affine.load %S[%i, %j - 1] : memref<410x900xf64>
      %2 = arith.mulf %1, %k0_25 : f64
      %3 = arith.addf %2, %0 : f64
      affine.store %3, %S[%i, %j] : memref<410x900xf64>
      %4 = math.sqrt %0 : f64
      %5 = affine.load %Y[%i, %j] : memref<410x900xf64>
      %6 = arith.addf %0, %5 : f64
      %7 = arith.divf %4, %6 : f64
      affine.store %7, %Y[%i, %j] : memref<410x900xf64>
    }
  }
  return
}
