// Contraction: y += A x on integers, whose sums may be regrouped.
func.func @kernel(%A: memref<617x730xi32>, %x: memref<730xi32>, %y: memref<617xi32>) {
  affine.for %i = 0 to 617 {
    affine.for %j = 0 to 730 {
      %0 = affine.load %A[%i, %j] : memref<617x730xi32>
      %1 = affine.load %x[%j] : memref<730xi32>
      %2 = affine.load %y[%i] : memref<617xi32>
      %3 = arith.muli %0, %1 : i32
      %4 = arith.addi %2, %3 : i32
      affine.store %4, %y[%i] : memref<617xi32>
    }
  }
  return
}
