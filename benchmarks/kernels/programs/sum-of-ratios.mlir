// Sum: in order, of terms that take a root and a division.
// shapes: 200000 200000 1
// scalars: 200000
func.func @kernel(%n_i32: i32, %X: memref<?xf32>, %Y: memref<?xf32>, %R: memref<1xf32>) {
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 0.0 : f32
  %1 = affine.for %i = 0 to %n iter_args(%s = %cst_0) -> (f32) {
    %2 = affine.load %X[%i] : memref<?xf32>
    %3 = affine.load %X[%i] : memref<?xf32>
    %4 = arith.mulf %2, %3 : f32
    %5 = affine.load %Y[%i] : memref<?xf32>
    %6 = affine.load %Y[%i] : memref<?xf32>
    %7 = arith.mulf %5, %6 : f32
    %8 = arith.addf %4, %7 : f32
    %9 = math.sqrt %8 : f32
    %10 = affine.load %X[%i] : memref<?xf32>
    %11 = affine.load %Y[%i] : memref<?xf32>
    %12 = arith.addf %10, %11 : f32
    %13 = arith.divf %9, %12 : f32
    %14 = arith.addf %s, %13 : f32
    affine.yield %14 : f32
  }
  affine.store %1, %R[0] : memref<1xf32>
  return
}
