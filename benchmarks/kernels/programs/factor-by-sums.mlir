// Solver: an LU factorisation that keeps each sum in a variable.
// shapes: 640x640
// scalars: 630
func.func @kernel(%n_i32: i32, %A: memref<?x640xf64>) {
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 2500.0 : f64
  affine.for %d = 0 to %n {
    affine.store %cst_0, %A[%d, %d] : memref<?x640xf64>
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %1 = affine.load %A[%i, %j] : memref<?x640xf64>
      %2 = affine.for %k = 0 to affine_map<(j) -> (j)>(%j) iter_args(%w = %1) -> (f64) {
        %3 = affine.load %A[%i, %k] : memref<?x640xf64>
        %4 = affine.load %A[%k, %j] : memref<?x640xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = arith.subf %w, %5 : f64
        affine.yield %6 : f64
      }
      %7 = affine.load %A[%j, %j] : memref<?x640xf64>
      %8 = arith.divf %2, %7 : f64
      affine.store %8, %A[%i, %j] : memref<?x640xf64>
    }
    affine.for %j = affine_map<(i) -> (i)>(%i) to %n {
      %9 = affine.load %A[%i, %j] : memref<?x640xf64>
      %10 = affine.for %k = 0 to affine_map<(i) -> (i)>(%i) iter_args(%w = %9) -> (f64) {
        %11 = affine.load %A[%i, %k] : memref<?x640xf64>
        %12 = affine.load %A[%k, %j] : memref<?x640xf64>
        %13 = arith.mulf %11, %12 : f64
        %14 = arith.subf %w, %13 : f64
        affine.yield %14 : f64
      }
      affine.store %10, %A[%i, %j] : memref<?x640xf64>
    }
  }
  return
}
