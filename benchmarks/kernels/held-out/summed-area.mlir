// Recurrence: prefix sums along the rows, and then down the columns.
func.func @kernel(%A: memref<620x770xf64>) {
  affine.for %i = 0 to 620 {
    affine.for %j = 1 to 770 {
      %0 = affine.load %A[%i, %j] : memref<620x770xf64>
      %1 = affine.load %A[%i, %j - 1] : memref<620x770xf64>
      %2 = arith.addf %0, %1 : f64
      affine.store %2, %A[%i, %j] : memref<620x770xf64>
    }
  }
  affine.for %j = 0 to 770 {
    affine.for %i = 1 to 620 {
      %3 = affine.load %A[%i, %j] : memref<620x770xf64>
      %4 = affine.load %A[%i - 1, %j] : memref<620x770xf64>
      %5 = arith.addf %3, %4 : f64
      affine.store %5, %A[%i, %j] : memref<620x770xf64>
    }
  }
  return
}
