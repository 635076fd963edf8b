// Sweep: an average in place, which waits for the row above as far as the next column.
// shapes: 1000x1000
// scalars: 3 1000
func.func @kernel(%steps_i32: i32, %n_i32: i32, %A: memref<?x1000xf32>) {
  %steps = arith.index_cast %steps_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 0.111 : f32
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
        %1 = affine.load %A[%i - 1, %j - 1] : memref<?x1000xf32>
        %2 = affine.load %A[%i - 1, %j] : memref<?x1000xf32>
        %3 = arith.addf %1, %2 : f32
        %4 = affine.load %A[%i - 1, %j + 1] : memref<?x1000xf32>
        %5 = arith.addf %3, %4 : f32
        %6 = affine.load %A[%i, %j - 1] : memref<?x1000xf32>
        %7 = arith.addf %5, %6 : f32
        %8 = affine.load %A[%i, %j] : memref<?x1000xf32>
        %9 = arith.addf %7, %8 : f32
        %10 = affine.load %A[%i, %j + 1] : memref<?x1000xf32>
        %11 = arith.addf %9, %10 : f32
        %12 = affine.load %A[%i + 1, %j - 1] : memref<?x1000xf32>
        %13 = arith.addf %11, %12 : f32
        %14 = affine.load %A[%i + 1, %j] : memref<?x1000xf32>
        %15 = arith.addf %13, %14 : f32
        %16 = affine.load %A[%i + 1, %j + 1] : memref<?x1000xf32>
        %17 = arith.addf %15, %16 : f32
        %18 = arith.mulf %17, %cst_0 : f32
        affine.store %18, %A[%i, %j] : memref<?x1000xf32>
      }
    }
  }
  return
}
