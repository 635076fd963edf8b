// Edges: a row filter that tests for its first and last column.
// shapes: 300x200 300x200
// scalars: 300 200
func.func @kernel(%m_i32: i32, %n_i32: i32, %X: memref<?x?xf32>, %Y: memref<?x?xf32>) {
  %m = arith.index_cast %m_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 0.33 : f32
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      affine.if affine_set<(j)[n] : (j - 1 >= 0, n - j - 2 >= 0)>(%j)[%n] {
        %1 = affine.load %X[%i, %j - 1] : memref<?x?xf32>
        %2 = affine.load %X[%i, %j] : memref<?x?xf32>
        %3 = arith.addf %1, %2 : f32
        %4 = affine.load %X[%i, %j + 1] : memref<?x?xf32>
        %5 = arith.addf %3, %4 : f32
        %6 = arith.mulf %5, %cst_0 : f32
        affine.store %6, %Y[%i, %j] : memref<?x?xf32>
      } else {
        %7 = affine.load %X[%i, %j] : memref<?x?xf32>
        affine.store %7, %Y[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}
