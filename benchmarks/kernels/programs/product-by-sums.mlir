// Product: of a transposed operand, with its sum in a variable and sizes as arguments.
// shapes: 300x700 300x900 700x900
// scalars: 300 700 900
func.func @kernel(%m_i32: i32, %n_i32: i32, %l_i32: i32, %C: memref<?x?xf32>, %A: memref<?x?xf32>, %B: memref<?x?xf32>) {
  %m = arith.index_cast %m_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  %l = arith.index_cast %l_i32 : i32 to index
  %cst_0 = arith.constant 0.0 : f32
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %1 = affine.for %k = 0 to %l iter_args(%s = %cst_0) -> (f32) {
        %2 = affine.load %A[%i, %k] : memref<?x?xf32>
        %3 = affine.load %B[%j, %k] : memref<?x?xf32>
        %4 = arith.mulf %2, %3 : f32
        %5 = arith.addf %s, %4 : f32
        affine.yield %5 : f32
      }
      affine.store %1, %C[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
