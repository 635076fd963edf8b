// Sums: the least element of one long array, and its position.
func.func @kernel(%X: memref<100003xf64>, %P: memref<1xi64>) {
  %k0_i64 = arith.constant 0 : i64
  %best = memref.alloca() : memref<f64>
  %at = memref.alloca() : memref<i64>
  %0 = affine.load %X[0] : memref<100003xf64>
  affine.store %0, %best[] : memref<f64>
  affine.store %k0_i64, %at[] : memref<i64>
  affine.for %j = 0 to 100003 {
    %1 = affine.load %X[%j] : memref<100003xf64>
    %2 = affine.load %best[] : memref<f64>
    %3 = arith.cmpf olt, %1, %2 : f64
    scf.if %3 {
      %4 = affine.load %X[%j] : memref<100003xf64>
      affine.store %4, %best[] : memref<f64>
      %5 = arith.index_cast %j : index to i64
      affine.store %5, %at[] : memref<i64>
    }
  }
  %6 = affine.load %at[] : memref<i64>
  affine.store %6, %P[0] : memref<1xi64>
  return
}
