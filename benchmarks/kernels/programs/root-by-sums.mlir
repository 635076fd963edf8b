// Solver: a Cholesky factorisation into a second array, with sums in variables.
// shapes: 700x700 700x700
// scalars: 700
func.func @kernel(%n_i32: i32, %A: memref<?x?xf32>, %L: memref<?x?xf32>) {
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 2500.0 : f32
  %cst_1 = arith.constant 0.0 : f32
  affine.for %d = 0 to %n {
    affine.store %cst_0, %A[%d, %d] : memref<?x?xf32>
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %1 = affine.for %k = 0 to affine_map<(j) -> (j)>(%j) iter_args(%s = %cst_1) -> (f32) {
        %2 = affine.load %L[%i, %k] : memref<?x?xf32>
        %3 = affine.load %L[%j, %k] : memref<?x?xf32>
        %4 = arith.mulf %2, %3 : f32
        %5 = arith.addf %s, %4 : f32
        affine.yield %5 : f32
      }
      %6 = affine.load %A[%i, %j] : memref<?x?xf32>
      %7 = arith.subf %6, %1 : f32
      %8 = affine.load %L[%j, %j] : memref<?x?xf32>
      %9 = arith.divf %7, %8 : f32
      affine.store %9, %L[%i, %j] : memref<?x?xf32>
    }
    %10 = affine.for %k = 0 to affine_map<(i) -> (i)>(%i) iter_args(%s = %cst_1) -> (f32) {
      %11 = affine.load %L[%i, %k] : memref<?x?xf32>
      %12 = affine.load %L[%i, %k] : memref<?x?xf32>
      %13 = arith.mulf %11, %12 : f32
      %14 = arith.addf %s, %13 : f32
      affine.yield %14 : f32
    }
    %15 = affine.load %A[%i, %i] : memref<?x?xf32>
    %16 = arith.subf %15, %10 : f32
    %17 = math.sqrt %16 : f32
    affine.store %17, %L[%i, %i] : memref<?x?xf32>
  }
  return
}
