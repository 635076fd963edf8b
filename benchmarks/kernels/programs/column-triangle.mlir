// Triangle: walked across its rows.
// shapes: 1500x1500 1500x1500
// scalars: 1500
func.func @kernel(%n_i32: i32, %A: memref<?x1500xf32>, %B: memref<?x1500xf32>) {
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 0.5 : f32
  affine.for %j = 0 to %n {
    affine.for %i = affine_map<(j) -> (j)>(%j) to %n {
      %1 = affine.load %B[%i, %j] : memref<?x1500xf32>
      %2 = arith.mulf %1, %cst_0 : f32
      %3 = affine.load %A[%i, %j] : memref<?x1500xf32>
      %4 = arith.addf %2, %3 : f32
      affine.store %4, %B[%i, %j] : memref<?x1500xf32>
    }
  }
  return
}
