// Edges: each row is divided by its first element, which changes on the way.
// shapes: 400x500
// scalars: 400 500
func.func @kernel(%m_i32: i32, %n_i32: i32, %A: memref<?x?xf32>) {
  %m = arith.index_cast %m_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %1 = affine.load %A[%i, %j] : memref<?x?xf32>
      %2 = affine.load %A[%i, 0] : memref<?x?xf32>
      %3 = arith.divf %1, %2 : f32
      affine.store %3, %A[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
