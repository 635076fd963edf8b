// Contraction: a matrix with 21 diagonals, stored by rows, times a vector.
func.func @kernel(%A: memref<12000x21xf64>, %x: memref<12020xf64>, %y: memref<12000xf64>) {
  affine.for %i = 0 to 12000 {
    affine.for %d = 0 to 21 {
      %0 = affine.load %y[%i] : memref<12000xf64>
      %1 = affine.load %A[%i, %d] : memref<12000x21xf64>
      %2 = affine.load %x[%i + %d] : memref<12020xf64>
      %3 = arith.mulf %1, %2 : f64
      %4 = arith.addf %0, %3 : f64
      affine.store %4, %y[%i] : memref<12000xf64>
    }
  }
  return
}
