// Solver: forward substitution with its sum in a variable.
// shapes: 1200x1200 1200 1200
// scalars: 1200
func.func @kernel(%n_i32: i32, %L: memref<?x1200xf64>, %x: memref<?xf64>, %b: memref<?xf64>) {
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 2500.0 : f64
  affine.for %d = 0 to %n {
    affine.store %cst_0, %L[%d, %d] : memref<?x1200xf64>
  }
  affine.for %i = 0 to %n {
    %1 = affine.load %b[%i] : memref<?xf64>
    %2 = affine.for %j = 0 to affine_map<(i) -> (i)>(%i) iter_args(%s = %1) -> (f64) {
      %3 = affine.load %L[%i, %j] : memref<?x1200xf64>
      %4 = affine.load %x[%j] : memref<?xf64>
      %5 = arith.mulf %3, %4 : f64
      %6 = arith.subf %s, %5 : f64
      affine.yield %6 : f64
    }
    %7 = affine.load %L[%i, %i] : memref<?x1200xf64>
    %8 = arith.divf %2, %7 : f64
    affine.store %8, %x[%i] : memref<?xf64>
  }
  return
}
