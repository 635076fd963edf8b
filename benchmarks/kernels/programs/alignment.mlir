// Sweep: a table of scores, each from the three above and to the left.
// shapes: 1100x1700 1100 1700
// scalars: 1100 1700
func.func @kernel(%m_i32: i32, %n_i32: i32, %T: memref<?x?xi32>, %X: memref<?xi32>, %Y: memref<?xi32>) {
  %m = arith.index_cast %m_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 2 : i32
  %cst_1 = arith.constant 3 : i32
  %cst_2 = arith.constant 1 : i32
  affine.for %i = 1 to %m {
    affine.for %j = 1 to %n {
      %1 = affine.load %T[%i - 1, %j] : memref<?x?xi32>
      %2 = arith.subi %1, %cst_0 : i32
      %3 = affine.load %T[%i, %j - 1] : memref<?x?xi32>
      %4 = arith.subi %3, %cst_0 : i32
      %5 = arith.maxsi %2, %4 : i32
      %6 = affine.load %T[%i - 1, %j - 1] : memref<?x?xi32>
      %7 = affine.load %X[%i] : memref<?xi32>
      %8 = affine.load %Y[%j] : memref<?xi32>
      %9 = arith.cmpi slt, %7, %8 : i32
      %10 = arith.select %9, %cst_1, %cst_2 : i32
      %11 = arith.addi %6, %10 : i32
      %12 = arith.maxsi %5, %11 : i32
      affine.store %12, %T[%i, %j] : memref<?x?xi32>
    }
  }
  return
}
